import { show, work } from "@casebook/estimate";
import { expect, test } from "vitest";
import { estimate } from "./estimate.ts";

test("for 100M active users, pulling costs twenty times what pushing does", () => {
  const results = Object.fromEntries(
    work(estimate).steps.map(({ label, value, unit }) => [label, show(value, unit)]),
  );
  expect(results).toMatchObject({
    "Pull: lookups": "4.63M a second",
    "Push: writes": "231,481 a second",
    Timelines: "400 GB",
  });
});
