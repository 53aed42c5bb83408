import { show, work } from "@casebook/estimate";
import { expect, test } from "vitest";
import { estimate } from "./estimate.ts";

test("50M users are promised 500 PB, and what they use takes 480 TB to describe", () => {
  const results = new Map(work(estimate).steps.map(({ label, value, unit }) => [label, show(value, unit)]));
  expect(["Space promised", "Metadata", "Commits"].map((label) => results.get(label))).toEqual([
    "500 PB",
    "480 TB",
    "231 a second",
  ]);
});
