import fc from "fast-check";
import { expect, test } from "vitest";
import { ALGORITHMS, meterFor } from "./index.ts";

const rateOf = (algorithm, more) => ({
  algorithm,
  limit: 5,
  windowMs: 1000,
  burst: 5,
  bucketMs: 1000,
  ...more,
});

/** When each admitted call is let through. */
function passes(rate, arrivals) {
  const meter = meterFor(rate);
  return arrivals.flatMap((atMs) => {
    meter.advance(atMs);
    return meter.remaining() > 0 ? atMs + meter.charge(1) : [];
  });
}
const acrossAnEdge = [...Array(10).fill(999), ...Array(10).fill(1000)];
const arrivals = fc
  .array(fc.oneof(fc.nat(3), fc.nat(700)), { maxLength: 80, size: "max" })
  .map((gaps) => gaps.map((_, i) => gaps.slice(0, i + 1).reduce((a, b) => a + b)));

test("only the fixed window admits twice its limit across an edge", () => {
  const admitted = ALGORITHMS.map((algorithm) => passes(rateOf(algorithm), acrossAnEdge).length);
  expect(admitted).toEqual([5, 5, 10, 5, 5]);
});

test("a token bucket lets a burst through at once, and a leaky one spaces it out", () => {
  const burst = [0, 0, 0, 0, 199, 200];
  expect(passes(rateOf("token-bucket", { burst: 3 }), burst)).toEqual([0, 0, 0, 200]);
  expect(passes(rateOf("leaky-bucket", { burst: 3 }), burst)).toEqual([0, 200, 400, 600]);
});

test("a sliding counter weighs the bucket that is leaving, and smaller buckets guess less", () => {
  const calls = [...Array(5).fill(950), ...Array(5).fill(1600)];
  expect(passes(rateOf("sliding-counter"), calls)).toHaveLength(5 + 3);
  expect(passes(rateOf("sliding-counter", { bucketMs: 100 }), calls)).toHaveLength(5);
});

test("a sliding log admits a call exactly when the last window has room for it", () => {
  fc.assert(
    fc.property(arrivals, (times) => {
      const admitted = [];
      for (const now of times)
        if (admitted.filter((then) => then > now - 1000).length < 5) admitted.push(now);
      expect(passes(rateOf("sliding-log"), times)).toEqual(admitted);
    }),
    { seed: 1 },
  );
});

test.each(ALGORITHMS)("%s says to the millisecond when it will have room for one more", (algorithm) => {
  const rates = fc.record({
    limit: fc.integer({ min: 1, max: 7 }),
    burst: fc.integer({ min: 1, max: 7 }),
    bucketMs: fc.constantFrom(100, 1000),
  });
  fc.assert(
    fc.property(rates, arrivals, (more, times) => {
      const meter = meterFor(rateOf(algorithm, more));
      for (const atMs of [0, ...times]) {
        meter.advance(atMs);
        if (meter.remaining() > 0) meter.charge(1);
      }
      const [remaining, dueMs] = [meter.remaining(), (times.at(-1) ?? 0) + meter.nextMs()];
      meter.advance(dueMs - 1);
      expect(meter.remaining()).toBe(remaining);
      meter.advance(dueMs);
      expect(meter.remaining()).toBeGreaterThan(remaining);
    }),
    { seed: 1, numRuns: 300 },
  );
});
