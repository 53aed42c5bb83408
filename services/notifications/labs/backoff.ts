// A provider comes back from an outage, and takes only so many calls at a time. Senders who failed together and wait
// exactly as long come back together, and mostly fail again.
import { atLeast, atMost, type Experiment, seededRandom } from "@casebook/platform/lab";
import { backoffMs, TimingWheel } from "@casebook/timers";
import { BACKOFF } from "../src/couriers.ts";

const DELIVERIES = 1000;
const OUTAGE_MS = 5000;
const TICK_MS = 100;
const CALLS_A_TICK = 100;

function simulate(random: () => number) {
  // Each timer holds how often its delivery has failed.
  const wheel = new TimingWheel<number>(TICK_MS, 0);
  for (let delivery = 0; delivery < DELIVERIES; delivery++) wheel.add(0, 0);
  let [nowMs, calls, refused, peak] = [0, 0, 0, 0];
  for (; wheel.size > 0; nowMs += TICK_MS) {
    const callers = wheel.advance(nowMs);
    const isUp = nowMs >= OUTAGE_MS;
    const failed = callers.slice(isUp ? CALLS_A_TICK : 0);
    for (const failures of failed) wheel.add(nowMs + backoffMs(BACKOFF, failures + 1, random), failures + 1);
    calls += callers.length;
    if (isUp) [refused, peak] = [refused + failed.length, Math.max(peak, callers.length)];
  }
  return {
    calls,
    "refused once it is back": refused,
    "most calls in a tick": peak,
    "seconds to the last": nowMs / 1000,
  };
}

export const backoff: Experiment = async () => ({
  method: `A simulation with the service's backoff: ${DELIVERIES.toLocaleString("en-US")} deliveries at once to a provider that is down for ${OUTAGE_MS / 1000} s, and then takes ${CALLS_A_TICK} calls in each ${TICK_MS} ms.`,
  arms: {
    "full jitter": async () => simulate(seededRandom(1)),
    "no jitter": async () => simulate(() => 1),
  },
  claims(median) {
    const seconds = (arm: string) => median(arm, "seconds to the last");
    return [
      atMost(
        "count",
        "Calls refused with jitter, once the provider is back",
        median("full jitter", "refused once it is back"),
        0,
      ),
      atLeast("count", "Times as long without it", seconds("no jitter") / seconds("full jitter"), 10),
    ];
  },
});
