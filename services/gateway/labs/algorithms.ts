// One bursty trace through all five algorithms, in Redis, on a clock that the lab moves.
import { atLeast, atMost, type Experiment, scratchRedis, seededRandom } from "@casebook/platform/lab";
import { defineLimit, type Limit, SharedStore } from "@casebook/platform/limits";
import { ALGORITHMS } from "@casebook/rate-limit";

const LIMIT = 100;
const MINUTE_MS = 60_000;
const START_MS = 30_000_000 * MINUTE_MS;
const HALF_MINUTES = 6;

/** A quiet minute, a burst on each side of its edge, and then half as much again as the limit allows. */
function trace(): number[] {
  const random = seededRandom(1);
  const calls = (count: number, fromSecond: number, toSecond: number) =>
    Array.from({ length: count }, () => Math.floor(1000 * (fromSecond + random() * (toSecond - fromSecond))));
  return [...calls(150, 58, 60), ...calls(150, 60, 62), ...calls(295, 62, 180)].sort((a, b) => a - b);
}

const mostWithin = (spanMs: number, times: number[]) =>
  Math.max(...times.map((from) => times.filter((at) => at >= from && at < from + spanMs).length));

export const algorithms: Experiment = async (setup) => {
  const redis = await scratchRedis(setup);
  let nowMs = 0;
  const store = new SharedStore(redis, { clock: () => nowMs, patienceMs: 10_000 });

  const arm = (spec: Partial<Limit>) => async () => {
    await redis.flushall();
    const checks = [
      {
        limit: defineLimit({ name: "lab", limit: LIMIT, windowMs: MINUTE_MS, ...spec }),
        client: "192.0.2.1",
      },
    ];
    const passed: number[] = [];
    for (const atMs of trace()) {
      nowMs = START_MS + atMs;
      const { granted, delayMs } = await store.take(checks, 1);
      if (granted) passed.push(atMs + delayMs);
    }
    const [key = ""] = await redis.keys("*");
    const byHalfMinute = Array.from({ length: HALF_MINUTES - 1 }, (_, i) => [
      `${30 * i + 30}–${30 * i + 60} s`,
      passed.filter((at) => Math.floor(at / 30_000) === i + 1).length,
    ]);
    return {
      ...Object.fromEntries(byHalfMinute),
      "most in 4 s": mostWithin(4000, passed),
      "most in 60 s": mostWithin(MINUTE_MS, passed),
      "Redis bytes": await redis.memory("USAGE", key),
    };
  };

  return {
    method: `A limit of ${LIMIT} a minute. 150 calls in the 2 s before the first minute ends, 150 in the 2 s after, then 150 a minute. Columns count calls by when they are let through; bytes are MEMORY USAGE of the key at the end.`,
    arms: {
      ...Object.fromEntries(ALGORITHMS.map((algorithm) => [algorithm, arm({ algorithm })])),
      "sliding-counter, 1 s buckets": arm({ algorithm: "sliding-counter", bucketMs: 1000 }),
    },
    claims: (median) => [
      atLeast("count", "The fixed window's most in 4 s", median("fixed-window", "most in 4 s"), 2 * LIMIT),
      atMost("count", "The sliding log's most in any minute", median("sliding-log", "most in 60 s"), LIMIT),
      atMost("count", "The leaky bucket's most in 4 s", median("leaky-bucket", "most in 4 s"), 7),
      atLeast(
        "count",
        "The log's bytes over the token bucket's",
        median("sliding-log", "Redis bytes") / median("token-bucket", "Redis bytes"),
        5,
      ),
    ],
  };
};
