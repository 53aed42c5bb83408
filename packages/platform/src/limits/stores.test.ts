// One contract for both stores.
import { ALGORITHMS } from "@casebook/rate-limit";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sandbox } from "../testing/index.ts";
import { defineLimit } from "./limit.ts";
import { LocalStore } from "./local.ts";
import { SharedStore } from "./shared.ts";

const { redis, redisKeys } = await sandbox();
const STEP_MS = 1000;
const WINDOW_MS = 60 * STEP_MS;
let nowMs = 1_800_000_000_000;
const clock = () => nowMs;
const patienceMs = 10_000;
const stores = { memory: new LocalStore(clock), Redis: new SharedStore(redis, { clock, patienceMs }) };

let names = 0;
const check = (spec) => ({
  limit: defineLimit({ name: `limit${names++}`, limit: 5, windowMs: WINDOW_MS, ...spec }),
  client: "someone",
});

describe.each(Object.entries(stores))("in %s", (_name, store) => {
  test.each(ALGORITHMS)(
    "%s admits its limit of a burst, and more exactly when it said",
    async (algorithm) => {
      const checks = [check({ algorithm })];
      const burst = await Promise.all(Array.from({ length: 300 }, () => store.take(checks, 1)));
      expect(burst.filter(({ granted }) => granted).length).toBe(5);
      nowMs += burst.at(-1).standings[0].nextMs - 1;
      expect((await store.take(checks, 1)).granted).toBe(0);
      nowMs += 1;
      expect((await store.take(checks, 1)).granted).toBe(1);
    },
  );

  test("a call that one limit refuses is charged to none", async () => {
    const [tight, ...loose] = [check({ limit: 2 }), ...ALGORITHMS.map((algorithm) => check({ algorithm }))];
    for (let call = 0; call < 4; call++) await store.take([...loose, tight], 1);
    expect((await store.take(loose, 0)).standings.map(({ remaining }) => remaining)).toEqual([3, 3, 3, 3, 3]);
  });
});

test("both make the same decisions, for any limits, stacked in any way", async () => {
  const spec = fc.record({
    algorithm: fc.constantFrom(...ALGORITHMS),
    limit: fc.integer({ min: 1, max: 13 }),
    burst: fc.integer({ min: 1, max: 13 }),
    bucketMs: fc.constantFrom(STEP_MS, 10 * STEP_MS, WINDOW_MS),
  });
  const ask = fc.record({ which: fc.subarray([0, 1, 2], { minLength: 1 }), calls: fc.nat(3) });
  const moment = fc.record({
    steps: fc.oneof(fc.nat(15), fc.nat(200)),
    asks: fc.array(ask, { maxLength: 4 }),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.tuple(spec, spec, spec),
      fc.array(moment, { minLength: 20 }),
      async (specs, moments) => {
        const checks = specs.map(check);
        for (const { steps, asks } of moments) {
          nowMs += steps * 333;
          const [memory, shared] = await Promise.all(
            Object.values(stores).map((store) =>
              Promise.all(
                asks.map(({ which, calls }) =>
                  store.take(
                    which.map((i) => checks[i]),
                    calls,
                  ),
                ),
              ),
            ),
          );
          expect(shared).toEqual(memory);
        }
      },
    ),
    { seed: 1, numRuns: 60 },
  );
});

test("on Redis's own clock, instances share one limit and their decisions share round trips", async () => {
  const [one, two] = [new SharedStore(redis, { patienceMs }), new SharedStore(redis, { patienceMs })];
  const checks = [check({ limit: 100, windowMs: 7 * 86_400_000 })];
  const burst = await Promise.all(Array.from({ length: 1000 }, (_, i) => [one, two][i % 2].take(checks, 1)));
  expect(burst.filter(({ granted }) => granted).length).toBe(100);
  expect(one.roundTrips + two.roundTrips).toBeLessThan(20);
});

test("every key expires, and in Redis all have one hash tag", async () => {
  const memory = new LocalStore(clock);
  for (const store of [memory, new SharedStore(redis, { patienceMs })])
    await store.take(
      ALGORITHMS.map((algorithm) => check({ algorithm })),
      1,
    );
  const keys = await redisKeys();
  expect(keys.filter((key) => !key.startsWith("{limits}:"))).toEqual([]);
  const FOR_EVER = -1;
  expect(await Promise.all(keys.map((key) => redis.pttl(key)))).not.toContain(FOR_EVER);

  memory.expire();
  expect(memory.size).toBe(5);
  nowMs += 2 * WINDOW_MS;
  memory.expire();
  expect(memory.size).toBe(0);
});

test("memory holds a bounded number of clients", () => {
  const [memory, { limit }] = [new LocalStore(clock), check()];
  for (let client = 0; client < 100_000; client++) memory.take([{ limit, client: String(client) }], 1);
  expect(memory.size).toBeLessThan(60_000);
});
