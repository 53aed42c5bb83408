import fc from "fast-check";
import { expect, test } from "vitest";
import { CountingBloom } from "./counting-bloom.ts";

test("deleting some keys never makes it deny the others, even far past capacity", () => {
  const keys = fc.uniqueArray(fc.string(), { size: "medium" });
  const property = fc.property(keys, fc.integer({ min: 1, max: 20 }), (all, capacity) => {
    const filter = new CountingBloom(capacity, 0.01);
    for (const key of all) filter.add(key);
    for (const key of all.slice(5)) filter.delete(key);
    return all.slice(0, 5).every((key) => filter.mightContain(key));
  });
  fc.assert(property, { seed: 1 });
});

test("deleted keys are forgotten", () => {
  const filter = new CountingBloom(1000, 0.01);
  const keys = Array.from({ length: 1000 }, (_, n) => `key:${n}`);
  for (const key of keys) filter.add(key);
  for (const key of keys) filter.delete(key);
  expect(keys.filter((key) => filter.mightContain(key))).toEqual([]);
});
