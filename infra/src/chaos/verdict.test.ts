import { expect, test } from "vitest";
import { FAULTS } from "./faults.ts";
import { judge } from "./verdict.ts";

const calm = Array.from({ length: 300 }, (_, i) => [100 * i, "right", 200, 5, "click"]);
const observed = {
  ...{
    study: "any",
    rate: 10,
    happened: true,
    noticesLoss: true,
    megabytes: 100,
    outlivesPostgres: ["click"],
  },
  ...{ beganAtMs: 3000, mendedAtMs: 8000, caughtUpAtMs: 9000 },
  audit: { summary: "", claims: [] },
};

function missed(fault, changes = {}, ...odd) {
  const answers = [...calm, ...odd].sort((a, b) => a[0] - b[0]);
  const { claims } = judge(fault, FAULTS[fault], { ...observed, answers, ...changes });
  return claims.flatMap(({ text, holds }) => (holds ? [] : text));
}

test("quick 503s that end soon after the mending miss no claim", () => {
  expect(
    missed(
      "postgres-restart",
      {},
      [4000, "failed", 503, 20, "shorten"],
      [17_000, "failed", 503, 20, "shorten"],
    ),
  ).toEqual([]);
});

test.each([
  ["kill", { happened: false }, [], /fault happened/],
  ["overload", {}, [], /fault happened/],
  ["saturation", {}, [], /fault happened/],
  ["kill", { noticesLoss: false }, [], /audit notices/],
  ["kill", { megabytes: 301 }, [], /Resident MB/],
  ["kill", { caughtUpAtMs: 18_500 }, [], /caught up/],
  ["kill", { audit: { summary: "", claims: [{ text: "Links lost", holds: false }] } }, [], /Links lost/],
  ["kill", {}, [[4000, "wrong", 200, 5, "click"]], /wrong/],
  ["kill", {}, [[4000, "failed", 500, 5, "click"]], /neither 503/],
  ["kill", {}, [[4000, "failed", 0, 5, "click"]], /neither 503/],
  ["kill", {}, [[9000, "failed", 503, 6500, "click"]], /slowest error/],
  ["kill", {}, [[18_500, "failed", 503, 5, "click"]], /to the last error/],
  ["kafka-down", {}, [[4000, "failed", 503, 5, "shorten"]], /Requests that failed/],
  ["postgres-restart", {}, [[4000, "failed", 503, 5, "click"]], /Cached reads/],
])("under %s, %j %j misses only %s", (fault, changes, odd, claim) => {
  expect(missed(fault, changes, ...odd)).toEqual([expect.stringMatching(claim)]);
});
