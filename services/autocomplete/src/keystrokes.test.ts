// The tuned parts of the hot path, against the obvious ones.
import { parse } from "node:querystring";
import fc from "fast-check";
import { expect, test } from "vitest";
import { api } from "./api.ts";
import { readQuery, toJson } from "./keystrokes.ts";

test("a query is read as the declared route reads it", () => {
  const piece = fc.constantFrom(
    "a",
    "Z",
    "_",
    "+",
    "%20",
    "%2",
    "%",
    "%C3%A9",
    "&locale=de",
    "&q=",
    "a".repeat(127),
  );
  const property = fc.property(fc.string({ unit: piece }), (rest) => {
    expect(readQuery(`q=${rest}`)).toEqual(api.suggest.query.safeParse(parse(`q=${rest}`)).data);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("an answer is written as JSON.stringify writes it", () => {
  const text = fc.string({ unit: fc.constantFrom(...'a "\\\n\0[]é😀', "\ud83d"), maxLength: 3 });
  const score = fc.double({ min: 0, noNaN: true, noDefaultInfinity: true });
  const property = fc.property(fc.array(fc.record({ text, score })), (items) => {
    expect(toJson({ items, next: null })).toBe(JSON.stringify({ items, next: null }));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
