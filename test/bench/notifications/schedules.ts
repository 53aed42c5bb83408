// A million schedules that fall due without a pause. Lateness is measured at the provider.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "@casebook/platform/flow";
import { atLeast, atMost, type Experiment, quantile } from "@casebook/platform/lab";
import { ID_PREFIX, startNotifications } from "./casebook.ts";

const PER_SECOND = 2000;

export const schedules: Experiment = async (setup) => {
  // The first is due only after a lead, in which all of them are written.
  const [count, users, leadSeconds, seconds] = setup.quick
    ? [20_000, 5000, 2, 2]
    : [1_000_000, 50_000, 25, 15];
  const { pool, provider, peakMb } = await startNotifications(setup, users);
  const firstAtMs = Date.now() + 1000 * leadSeconds;
  await pool.query(
    `insert into notifications.schedules
     select id, to_timestamp(at_ms / 1000.0), json_build_object(
       'id', id, 'userId', $1 || lpad((n % $2)::text, 6, '0'), 'kind', 'general', 'channels', array['sms'],
       'subject', 'due ' || at_ms, 'body', 'Your appointment is tomorrow at ten.')
     from (select n, gen_random_uuid() as id, $3::bigint + n * 1000::bigint / $4 as at_ms from generate_series(0, $5 - 1) as n) as wanted`,
    [ID_PREFIX, users, firstAtMs, PER_SECOND, count],
  );
  assert.ok(setup.quick || Date.now() < firstAtMs, "The schedules were not all written in time");
  await until("the first of them", async () => (await provider.seen()).calls, 60_000);

  async function watch() {
    await provider.forget();
    await sleep(1000 * seconds);
    const { calls, ids, latenessMs } = await provider.seen();
    assert.ok(calls > 0 && ids === calls && latenessMs.length >= calls);
    assert.ok(quantile(latenessMs, 0) >= 0, "A message was early");
    return {
      "sent/s": calls / seconds,
      "median ms late": quantile(latenessMs, 0.5),
      "p99 ms late": quantile(latenessMs, 0.99),
      "% within 1 s": (100 * latenessMs.filter((ms) => ms <= 1000).length) / latenessMs.length,
    };
  }

  return {
    method: `${count.toLocaleString("en-US")} schedules are written by SQL, and fall due at ${PER_SECOND.toLocaleString("en-US")} a second. Each round watches the next ${seconds} s of them arrive at an instant SMS provider.`,
    arms: { Casebook: watch },
    claims: (median) => [
      atLeast(
        "timing",
        "Percent that arrive within 1 s of their time",
        median("Casebook", "% within 1 s"),
        99,
      ),
      atMost("timing", "Peak resident memory in MB", peakMb(), 250),
    ],
  };
};
