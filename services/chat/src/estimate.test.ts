import { show, work } from "@casebook/estimate";
import { expect, test } from "vitest";
import { estimate } from "./estimate.ts";

test("50M users send 23,148 messages a second, over 20M sockets, and fill 600 GB a day", () => {
  const results = Object.fromEntries(
    work(estimate).steps.map(({ label, value, unit }) => [label, show(value, unit)]),
  );
  expect(results).toMatchObject({
    Messages: "23,148 a second",
    "Sockets at peak": "20M",
    "Storage a day": "600 GB",
  });
});
