import { show, work } from "@casebook/estimate";
import { expect, test } from "vitest";
import { estimate } from "./estimate.ts";

test("10M users make 46,296 lookups a second at peak, on a snapshot of 550 MB", () => {
  const shown = work(estimate).steps.map(({ value, unit }) => show(value, unit));
  expect(shown).toEqual(["1,157 a second", "23,148 a second", "46,296 a second", "750 GB", "550 MB"]);
});
