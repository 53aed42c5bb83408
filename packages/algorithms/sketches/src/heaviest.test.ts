import fc from "fast-check";
import { expect, test } from "vitest";
import { HeaviestKeys } from "./heaviest.ts";

test("with a sketch wide enough to be exact, it keeps the highest counts", () => {
  const additions = fc.array(fc.tuple(fc.nat(30), fc.integer({ min: 1, max: 5 })), { size: "medium" });
  const property = fc.property(additions, fc.nat(8), (added, size) => {
    const heaviest = new HeaviestKeys(size, 4096);
    const exact = new Map();
    for (const [n, times] of added) {
      heaviest.add(`k${n}`, times);
      exact.set(`k${n}`, (exact.get(`k${n}`) ?? 0) + times);
    }
    const highest = [...exact.values()].sort((a, b) => b - a).slice(0, size);
    expect(heaviest.top().map(({ count }) => count)).toEqual(highest);
    for (const { key, count } of heaviest.top()) expect(count).toBe(exact.get(key));
  });
  fc.assert(property, { seed: 1 });
});

test("a few heavy keys are found among many more than the sketch has counters", () => {
  const heaviest = new HeaviestKeys(5, 1024);
  for (let i = 0; i < 50_000; i++) heaviest.add(i % 10 === 0 ? `hot ${i % 50}` : `cold ${i}`);
  expect(heaviest.top().map(({ key }) => key.slice(0, 3))).toEqual(Array(5).fill("hot"));
  expect(heaviest.estimate("hot 0")).toBeGreaterThanOrEqual(1000);
});
