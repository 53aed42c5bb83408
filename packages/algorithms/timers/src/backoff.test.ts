import { expect, test } from "vitest";
import { backoffMs } from "./backoff.ts";

test("the ceiling doubles up to its limit, and the wait is a random share of it", () => {
  const waits = (share) =>
    [1, 2, 3, 4, 5000].map((failures) => backoffMs({ firstMs: 100, maxMs: 500 }, failures, () => share));
  expect(waits(1)).toEqual([100, 200, 400, 500, 500]);
  expect(waits(0.25)).toEqual([25, 50, 100, 125, 125]);
});
