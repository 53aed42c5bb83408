import fc from "fast-check";
import { expect, test } from "vitest";
import { TimingWheel } from "./wheel.ts";

/** Spans of every size, many of them at the very edge of a level. */
const span = fc
  .tuple(fc.integer({ min: 0, max: 5 }), fc.integer({ min: 0, max: 65 }), fc.integer({ min: -2, max: 2 }))
  .map(([level, slots, off]) => slots * 64 ** level + off);

test("under any mix of timers and leaps of the clock, each fires once, at its first tick and never before", () => {
  const steps = fc.array(fc.tuple(fc.constantFrom("add", "add", "leap", "next"), span), { size: "medium" });
  const property = fc.property(fc.constantFrom(1, 20), fc.nat(), steps, (tickMs, startMs, steps) => {
    const wheel = new TimingWheel(tickMs, startMs);
    const tickOf = (atMs) => Math.ceil(atMs / tickMs) * tickMs;
    let [nowMs, waiting] = [startMs, []];
    function moveTo(ms) {
      nowMs = Math.max(nowMs, ms);
      const due = waiting.filter((atMs) => tickOf(atMs) <= nowMs);
      waiting = waiting.filter((atMs) => tickOf(atMs) > nowMs);
      expect(wheel.advance(nowMs).sort()).toEqual(due.sort());
    }
    for (const [action, ms] of steps) {
      if (action === "add") {
        wheel.add(nowMs + ms, nowMs + ms);
        waiting.push(nowMs + ms);
      } else if (action === "leap") moveTo(nowMs + ms);
      else if (waiting.length > 0) for (const off of [-1, 0]) moveTo(tickOf(Math.min(...waiting)) + off);
      expect(wheel.size).toBe(waiting.length);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("one leap over years returns the timers in order", () => {
  const wheel = new TimingWheel(1, 0);
  const times = [3e11, 64, 5, 4096, 1e7, 63, 4097];
  for (const atMs of times) wheel.add(atMs, atMs);
  expect(wheel.advance(4e11)).toEqual(times.toSorted((a, b) => a - b));
});

test("a time that never comes is refused", () => {
  for (const atMs of [Number.NaN, Number.POSITIVE_INFINITY])
    expect(() => new TimingWheel(1, 0).add(atMs, "never")).toThrow(RangeError);
});
