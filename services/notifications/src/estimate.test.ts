import { show, work } from "@casebook/estimate";
import { expect, test } from "vitest";
import { estimate } from "./estimate.ts";

test("16M deliveries a day keep 556 workers busy at peak, and take 1.44 TB", () => {
  const results = Object.fromEntries(
    work(estimate).steps.map(({ label, value, unit }) => [label, show(value, unit)]),
  );
  expect(results).toMatchObject({ "Workers busy at peak": "556", Storage: "1.44 TB" });
});
