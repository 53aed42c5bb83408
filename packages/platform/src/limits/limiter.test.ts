import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { until } from "../flow/index.ts";
import { openRedis } from "../redis/index.ts";
import { afterTest, faultyLink, log, sandbox } from "../testing/index.ts";
import { tooManyRequests } from "./http.ts";
import { defineLimit } from "./limit.ts";
import { Limiter } from "./limiter.ts";
import { SharedStore } from "./shared.ts";

const { redis, env } = await sandbox();
const DAY_MS = 86_400_000;
/** Enough for a busy machine, where the first calls must be decided by Redis. */
const PATIENCE_MS = 1000;
const direct = () => new SharedStore(redis, { patienceMs: 10_000 });
const check = (name, spec) => ({
  limit: defineLimit({ name, windowMs: DAY_MS, ...spec }),
  client: "someone",
});
const remaining = async (check) => (await direct().take([check], 0)).standings[0].remaining;

async function admitted(limiter, checks, calls) {
  const decisions = await Promise.all(Array.from({ length: calls }, () => limiter.decide(checks)));
  return decisions.filter(({ granted }) => granted).length;
}

test.each(["cut", "frozen"])(
  "with Redis %s and back again, a limit holds throughout, and nothing is charged later",
  async (fault) => {
    const link = await faultyLink(env.REDIS_URL, afterTest);
    // It keeps its connection, so that what was sent into the freeze does arrive in the end.
    const patient = { keyPrefix: redis.options.keyPrefix, commandTimeout: undefined, socketTimeout: 60_000 };
    const client = await openRedis(link.url, log, patient);
    afterTest(() => client.disconnect());
    const store = new SharedStore(client, { patienceMs: PATIENCE_MS });
    const limiter = new Limiter(store);
    const warmUp = () => store.take([check("other", { limit: 1 })], 0).catch(() => false);
    await until("Redis", warmUp);

    const checks = [check(fault, { limit: 10 })];
    expect(await admitted(limiter, checks, 3)).toBe(3);
    link.become(fault);
    expect(await admitted(limiter, checks, 5)).toBe(5);
    await until("the breaker", () => !store.isUp);
    const sent = store.roundTrips;
    // No promise: once Redis is known to be away, no decision waits for anything.
    expect(limiter.decide(checks)).toMatchObject({ granted: 1 });
    expect([await admitted(limiter, checks, 50), store.roundTrips]).toEqual([1, sent]);

    await sleep(PATIENCE_MS + 200); // The fault's length, which must pass the batch's deadline.
    link.become("healthy");
    await until("Redis to return", warmUp);
    expect(await limiter.decide(checks)).toMatchObject({ granted: 0, standings: [{ remaining: 0 }] });
    expect(await remaining(checks[0])).toBe(7);
  },
);

/** A rate high enough to be shared out, on a clock that stands still, so that only the burst is ever there. */
const busy = (name) => check(name, { limit: 10_000, windowMs: 1000, burst: 10_000_000, twoTier: true });
const still = () => new SharedStore(redis, { patienceMs: 10_000, clock: () => 1_800_000_000_000 });

test("two-tier instances spend allowances without Redis, and never more than the limit between them", async () => {
  const shared = busy("shared");
  await still().take([shared], 10_000_000 - 1000);
  const stores = [still(), still(), still()];
  const limiters = stores.map((store) => new Limiter(store));
  let total = 0;
  for (let period = 0; period < 20; period++) {
    for (const [i, limiter] of limiters.entries()) {
      for (let call = 0; call < [60, 20, 3][i]; call++) total += await admitted(limiter, [shared], 1);
      await limiter.share();
    }
  }
  expect(total).toBe(1000);
  expect(stores.reduce((trips, store) => trips + store.roundTrips, 0)).toBeLessThanOrEqual(83 + 60);
});

test("an allowance is not spent on a call that another limit refuses, and the wait is the longer one", async () => {
  const [wide, narrow] = [busy("wide"), check("narrow", { limit: 2 })];
  await still().take([wide], 10_000_000 - 30);
  const limiter = new Limiter(still());
  expect(await admitted(limiter, [wide], 20)).toBe(20);
  await limiter.share();
  expect(await admitted(limiter, [wide, narrow], 5)).toBe(2);
  expect(await admitted(limiter, [wide], 20)).toBe(8);
  expect(tooManyRequests(await limiter.decide([wide, narrow])).retryAfterSeconds).toBe(43_200);
});

test("a slow limit is never drawn in advance, where it could be wasted", async () => {
  const slow = check("slow", { limit: 100, twoTier: true });
  const limiter = new Limiter(direct());
  await admitted(limiter, [slow], 40);
  await limiter.share();
  expect(await remaining(slow)).toBe(60);
});

test("a two-tier bucket too small for a period's calls still admits its rate", async () => {
  let nowMs = 1_800_000_000_000;
  const limiter = new Limiter(new SharedStore(redis, { patienceMs: 10_000, clock: () => nowMs }));
  const shallow = check("shallow", { limit: 100, windowMs: 1000, burst: 2, twoTier: true });
  let total = 0;
  for (let call = 1; call <= 50; call++, nowMs += 10) {
    total += await admitted(limiter, [shallow], 1);
    if (call % 10 === 0) await limiter.share();
  }
  expect(total).toBe(50);
});
