import fc from "fast-check";
import { expect, test } from "vitest";
import { firstOf, mergeSorted } from "./select.ts";

const ascending = (a, b) => a - b;

test("the first k are those that a full sort would give", () => {
  const property = fc.property(fc.array(fc.nat(20), { size: "medium" }), fc.nat(15), (items, count) => {
    expect(firstOf(items, count, ascending)).toEqual(items.toSorted(ascending).slice(0, count));
  });
  fc.assert(property, { seed: 1 });
});

test("a merge equals a stable sort of all the lists", () => {
  const byRank = (a, b) => a.rank - b.rank;
  const property = fc.property(fc.array(fc.array(fc.nat(9))), (ranks) => {
    const lists = ranks.map((list, from) => list.sort(ascending).map((rank) => ({ rank, from })));
    expect([...mergeSorted(lists, byRank)]).toEqual(lists.flat().sort(byRank));
  });
  fc.assert(property, { seed: 1 });
});

test("a merge reads no further than its caller does", () => {
  function* multiples(of) {
    for (let n = of; ; n += of) yield n;
  }
  const [a, b, c, d] = mergeSorted([multiples(3), multiples(5)], ascending);
  expect([a, b, c, d]).toEqual([3, 5, 6, 9]);
});
