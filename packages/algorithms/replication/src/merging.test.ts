import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as r from "./index.ts";

const NOTHING = { seen: [], items: [] };
const valuesOf = ({ items }) => items.map((item) => item[2]);

const KINDS = {
  "a grow-only counter": [[], r.join, (state, writer, n) => r.advance(state, writer, n)],
  "a PN counter": [
    { up: [], down: [] },
    r.mergeCounters,
    (state, writer, n) => r.addTo(state, writer, n - 3),
  ],
  "a register": [
    { at: [0, 0, ""], value: "" },
    r.mergeRegisters,
    (state, writer, n) => ({ at: new r.HybridClock(writer, () => n % 3).next(state.at), value: String(n) }),
  ],
  "a set": [
    NOTHING,
    r.mergeDotted,
    (set, writer, n) => (n < 4 ? r.addMember(set, writer, n % 3) : r.removeMember(set, n % 3)),
  ],
  siblings: [
    NOTHING,
    r.mergeDotted,
    (state, writer, n, other) =>
      n === 0 ? r.discard(state, other.seen) : r.overwrite(state, other.seen, writer, n),
  ],
};

describe.each(Object.entries(KINDS))("%s", (_name, [empty, merge, change]) => {
  // Every state that three replicas pass through, as they change and merge at random.
  const states = fc
    .array(fc.tuple(fc.nat(2), fc.nat(), fc.option(fc.nat(6), { freq: 3 })), { minLength: 20, maxLength: 40 })
    .map((steps) => {
      const [replicas, past] = [[empty, empty, empty], [empty]];
      for (const [i, pick, n] of steps) {
        const other = past[pick % past.length];
        replicas[i] = n === null ? merge(replicas[i], other) : change(replicas[i], "abc"[i], n, other);
        past.push(replicas[i]);
      }
      return past;
    });

  test("merging is commutative, associative and idempotent, down to the JSON", () => {
    const same = (a, b) => expect(JSON.stringify(a)).toBe(JSON.stringify(b));
    const property = fc.property(states, fc.nat(20), fc.nat(20), fc.nat(20), (past, ...picks) => {
      const [a, b, c] = picks.map((pick) => past.at(-pick));
      same(merge(a, b), merge(b, a));
      same(merge(merge(a, b), c), merge(a, merge(b, c)));
      same(merge(a, a), a);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

test("two clients who write through one node become siblings, and a write that has read both replaces them", () => {
  const first = r.overwrite(NOTHING, [], "a", "old");
  const both = r.overwrite(r.overwrite(first, first.seen, "a", "Ada's"), first.seen, "a", "Grace's");
  expect(valuesOf(both)).toEqual(["Ada's", "Grace's"]);
  expect(r.overwrite(both, both.seen, "a", "agreed")).toEqual({
    seen: [["a", 4]],
    items: [["a", 4, "agreed"]],
  });
});

test("a deleted value does not come back from a replica that missed the deletion", () => {
  const stale = r.overwrite(NOTHING, [], "a", "old");
  expect(valuesOf(r.mergeDotted(r.discard(NOTHING, stale.seen), stale))).toEqual([]);
});

test("a removal takes what it saw, and a concurrent addition wins", () => {
  const cart = r.addMember(r.addMember(NOTHING, "a", "milk"), "a", "tea");
  const emptied = r.removeMember(r.removeMember(cart, "milk"), "tea");
  expect(r.membersOf(r.mergeDotted(emptied, r.addMember(cart, "b", "milk")))).toEqual(["milk"]);
});

test("counts from every side of a partition add up, however often they are merged", () => {
  const start = r.addTo({ up: [], down: [] }, "a", 10);
  const [left, right] = [r.addTo(start, "a", -3), r.addTo(start, "b", 5)];
  expect(r.balanceOf([left, right, left, start].reduce(r.mergeCounters))).toBe(12);
});

test("a write wins over one that it has seen even if its clock is behind, and a tie goes by node", () => {
  const write = (node, nowMs, seen) => ({
    at: new r.HybridClock(node, () => nowMs).next(seen?.at),
    value: node,
  });
  const early = write("b", 9000);
  expect(r.mergeRegisters(early, write("a", 1000, early)).value).toBe("a");
  expect(r.mergeRegisters(early, write("a", 9000)).value).toBe("b");
});

test("Merkle trees agree whatever the order of their writes, and differ only on the path to a difference", () => {
  const [one, two] = [new r.MerkleTree([1, 2]), new r.MerkleTree([1, 2])];
  const keys = ["aa1", "aa2", "ab1", "ba1"];
  for (const key of keys) one.replace(key, 0, r.digestOf(key, "old"));
  for (const key of ["ca1", ...keys].reverse()) two.replace(key, 0, r.digestOf(key, "old"));
  two.replace("ca1", r.digestOf("ca1", "old"), 0);
  expect(two.childrenOf("")).toEqual(one.childrenOf(""));
  two.replace("ab1", r.digestOf("ab1", "old"), r.digestOf("ab1", "new"));
  const differing = (prefix) =>
    [...one.childrenOf(prefix)].flatMap(([child, hash]) =>
      two.childrenOf(prefix).get(child) === hash ? [] : child,
    );
  expect([differing(""), differing("a"), differing("b")]).toEqual([["a"], ["ab"], []]);
});
