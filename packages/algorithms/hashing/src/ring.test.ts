import fc from "fast-check";
import { expect, test } from "vitest";
import { hash32, Ring } from "./index.ts";

const keys = Array.from({ length: 20_000 }, (_, n) => `key ${n}`);
const members = (...names) => names.map((name) => ({ name }));

test("a key belongs to the first point at or after its hash, in whatever order the members are listed", () => {
  fc.assert(
    fc.property(
      fc.uniqueArray(fc.string(), { minLength: 1 }),
      fc.integer({ min: 1, max: 40 }),
      (names, points) => {
        const ring = new Ring(members(...names), points);
        const reversed = new Ring(members(...names).reverse(), points);
        const some = keys.slice(0, 100);
        const scanned = some.map(
          (key) =>
            ring.owners[
              Math.max(
                0,
                ring.positions.findIndex((at) => at >= hash32(key)),
              )
            ],
        );
        expect(some.map((key) => reversed.owner(key))).toEqual(scanned);
      },
    ),
    { seed: 1 },
  );
});

test("when a member leaves, only its keys move, each to its next successor", () => {
  const [before, after] = [new Ring(members("a", "b", "c", "d")), new Ring(members("a", "c", "d"))];
  for (const key of keys.slice(0, 1000)) {
    const [first, second, ...rest] = before.successors(key);
    expect([after.owner(key), rest.length]).toEqual([first.name === "b" ? second : first, 2]);
  }
});

test("a member of three times the weight gets about three times the keys", () => {
  const ring = new Ring([{ name: "large", weight: 3 }, { name: "small" }, { name: "idle", weight: 0 }]);
  const share = (name) => keys.filter((key) => ring.owner(key).name === name).length / keys.length;
  expect(share("large")).toBeCloseTo(0.75, 1);
  expect(share("idle")).toBe(0);
});

test("an empty ring has no owner", () => {
  expect([new Ring([]).owner("key"), ...new Ring([]).successors("key")]).toEqual([undefined]);
});
