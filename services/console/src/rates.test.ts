import { expect, test } from "vitest";
import { hitRatio, p99Ms, sum, Windows } from "./rates.ts";

test("a rate is over the last few seconds, and a restart never makes it negative", () => {
  const windows = new Windows();
  const rateAt = (second, requests) =>
    windows.advance(new Map([["a", { atMs: 1000 * second, totals: { requests } }]])).get("a").requests;
  const totals = [1000, 1010, 1020, 1030, 1030, 1030, 1030, 30];
  expect(totals.map((total, second) => Math.round(rateAt(second, total)))).toEqual([
    0, 10, 10, 10, 7, 3, 0, 10,
  ]);
});

test("the 99th percentile is of all instances' requests together", () => {
  const [quick, slow] = [
    { "le:0.001": 980, "le:0.1": 980, "le:1": 980, "le:+Inf": 980 },
    { "le:0.001": 0, "le:0.1": 0, "le:1": 20, "le:+Inf": 20 },
  ];
  expect(p99Ms(quick)).toBeCloseTo(0.99);
  expect(p99Ms(sum([quick, slow]))).toBeCloseTo(550);
  expect(p99Ms({ "le:1": 0, "le:+Inf": 5 })).toBe(1000);
});

test("with no traffic there is neither a percentile nor a ratio", () => {
  expect([p99Ms({}), hitRatio({}), hitRatio({ hits: 3, misses: 1 })]).toEqual([null, null, 0.75]);
});
