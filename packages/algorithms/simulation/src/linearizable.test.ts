import fc from "fast-check";
import { expect, test } from "vitest";
import { unlinearizableKeys } from "./linearizable.ts";

const call = (kind, value, beganAt, endedAt, more) => ({
  key: "k",
  kind,
  value,
  beganAt,
  endedAt,
  outcome: "done",
  ...more,
});
const holds = (...calls) => unlinearizableKeys(calls).length === 0;

test("a read may see a write in progress or not, but once one has, all later ones do", () => {
  const write = call("write", "a", 0, 10);
  expect(holds(write, call("read", null, 1, 2), call("read", "a", 3, 4))).toBe(true);
  expect(holds(write, call("read", "a", 1, 2), call("read", null, 3, 4))).toBe(false);
  expect(holds(write, call("read", null, 11, 12))).toBe(false);
});

test("two compare-and-sets from one value cannot both succeed, and none is refused without cause", () => {
  const swap = (value, outcome) => call("cas", value, 0, 5, { expected: null, outcome });
  expect(holds(swap("a", "done"), swap("b", "refused"))).toBe(true);
  expect(holds(swap("a", "done"), swap("b", "done"))).toBe(false);
  expect(holds(swap("a", "refused"))).toBe(false);
});

test("a write whose answer was lost may take effect late, but not twice", () => {
  const lost = [
    call("write", "a", 0, 1, { outcome: "unknown" }),
    call("write", "b", 2, 3),
    call("read", "a", 4, 5),
  ];
  expect(holds(...lost)).toBe(true);
  expect(holds(...lost, call("write", "c", 6, 7), call("read", "a", 8, 9))).toBe(false);
});

/** Tries every order, and every choice of the unknown calls. */
function byBruteForce(calls, value = null) {
  const sure = calls.filter(({ outcome }) => outcome !== "unknown");
  return (
    sure.length === 0 ||
    calls.some((next) => {
      if (sure.some(({ endedAt }) => endedAt < next.beganAt)) return false;
      const matches = next.kind === "write" || (next.kind === "read" ? next.value : next.expected) === value;
      if (matches === (next.outcome === "refused")) return false;
      return byBruteForce(
        calls.filter((other) => other !== next),
        matches ? next.value : value,
      );
    })
  );
}

test("it agrees with brute force, except that it may excuse a refusal after a lost write", () => {
  const seen = fc.option(fc.constantFrom("0", "1", "2"));
  const drawn = fc.tuple(fc.constantFrom("read", "write", "cas"), seen, fc.nat(8), fc.nat(4), fc.nat(4));
  const verdicts = { true: 0, false: 0 };
  const property = fc.property(fc.array(drawn, { maxLength: 6 }), (all) => {
    const calls = all.map(([kind, expected, beganAt, took, luck], i) => {
      const outcome = luck === 0 ? "unknown" : luck < 3 && kind === "cas" ? "refused" : "done";
      return call(kind, kind === "read" ? expected : String(i), beganAt, beganAt + took, {
        expected,
        outcome,
      });
    });
    const truth = byBruteForce(calls);
    const isLenient = ["unknown", "refused"].every((outcome) => calls.some((one) => one.outcome === outcome));
    if (truth || !isLenient) expect(holds(...calls)).toBe(truth);
    verdicts[truth]++;
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
  expect(Math.min(verdicts.true, verdicts.false)).toBeGreaterThan(1000);
});
