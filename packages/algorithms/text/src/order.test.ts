import fc from "fast-check";
import { expect, test } from "vitest";
import { byCodePoint } from "./order.ts";

test("texts compare as their UTF-8 bytes do", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "é", "日", "Ａ", "😀", "😁", "𠮷"), maxLength: 3 });
  const property = fc.property(text, text, (a, b) => {
    expect(Math.sign(byCodePoint(a, b))).toBe(Buffer.compare(Buffer.from(a), Buffer.from(b)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
