import { hash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { diff, patch } from "./delta.ts";
import { BlockList, ListBuilder } from "./list.ts";

const blockOf = (n) => ({ hash: hash("sha256", String(n)), size: n + 1 });
const listOf = (numbers) => numbers.reduce((builder, n) => builder.add(blockOf(n)), new ListBuilder()).list;

test("a list gives back its blocks, their size and their places", () => {
  const list = listOf([5, 7, 5]);
  expect([[...list], list.size]).toEqual([[5, 7, 5].map(blockOf), 20]);
  const twin = `${blockOf(5).hash.slice(0, 63)}-`;
  expect([blockOf(5).hash, blockOf(7).hash, blockOf(9).hash, twin].map(list.index())).toEqual([0, 1, -1, -1]);
  expect(() => new BlockList(list.packed.subarray(1))).toThrow(RangeError);
});

test("a patch undoes a diff, even where blocks repeat", () => {
  const lists = fc.array(fc.nat(8), { maxLength: 30 }).map(listOf);
  fc.assert(
    fc.property(lists, lists, (source, list) => patch(source, diff(source, list)).packed.equals(list.packed)),
    { seed: 1, numRuns: 1000 },
  );
});

test("one changed block in ten thousand takes three pieces", () => {
  const numbers = Array.from({ length: 10_000 }, (_, n) => n);
  expect(diff(listOf(numbers), listOf(numbers.with(4000, 77_777)))).toEqual([
    [0, 4000],
    listOf([77_777]).packed.toString("base64"),
    [4001, 5999],
  ]);
  expect(() => patch(listOf([1]), [[1, 1]])).toThrow(RangeError);
});
