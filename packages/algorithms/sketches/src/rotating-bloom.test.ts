import fc from "fast-check";
import { expect, test } from "vitest";
import { RotatingBloom } from "./index.ts";

test("a key is remembered for the whole window, and forgotten within one more span", () => {
  fc.assert(
    fc.property(fc.nat(200), fc.nat(400), (addedAt, age) => {
      const recent = new RotatingBloom(60, 100, 0.001);
      recent.add("key", addedAt);
      recent.add("other", addedAt + age);
      recent.forgetBefore(addedAt + age - 300);
      if (age <= 300 || age >= 360) expect(recent.mightContain("key")).toBe(age <= 300);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
