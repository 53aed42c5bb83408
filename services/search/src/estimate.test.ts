import { show, work } from "@casebook/estimate";
import { expect, test } from "vitest";
import { estimate } from "./estimate.ts";

test("a billion pages a month are 386 a second, and an index of 3 TB", () => {
  const shown = work(estimate).steps.map(({ value, unit }) => show(value, unit));
  expect(shown).toEqual(["386 a second", "386", "19,290 a second", "1.2 GB", "100 TB", "3 TB"]);
});
