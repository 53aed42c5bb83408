import fc from "fast-check";
import { expect, test } from "vitest";
import { analyzer, excerpt, parseQuery } from "./index.ts";

const analyze = analyzer((word) => word.replace(/(?<=..)s$/, ""));
const excerptOf = (text, typed, length = 60) => excerpt(text, parseQuery(typed, analyze), analyze, length);

function marked(whole, typed) {
  const { text, highlights } = excerptOf(whole, typed);
  return highlights.reduceRight(
    (s, [start, end]) => `${s.slice(0, start)}[${s.slice(start, end)}]${s.slice(end)}`,
    text,
  );
}

test.each([
  ["Two Caches, one cache.", "cache", "Two [Caches], one [cache]."],
  ["😀 İİ ﬃ Straße und cre\u0300me", "strasse crème", "😀 İİ ﬃ [Straße] und [cre\u0300me]"],
  ["𠮷野家は東京都と京都にある", "東京都", "𠮷野家は[東京都]と京都にある"],
  ["ｶﾞｲﾄﾞを読む", "ガイド", "[ｶﾞｲﾄﾞ]を読む"],
  ["שלום עולם", "עולם", "שלום [עולם]"],
  ["cold hit, cold miss", '"cold miss" -hit', "cold hit, [cold miss]"],
  ["", "cache", ""],
])("in %j, %j is marked %j", (text, typed, expected) => expect(marked(text, typed)).toBe(expected));

test("the excerpt is where most of the words meet, however far in", () => {
  const filler = "and so on ".repeat(1000);
  expect(marked(`cold ${filler}a cold miss ${filler}`, "miss cold")).toMatch(
    /^…[\w ]+ a \[cold\] \[miss\] [\w ]+…$/,
  );
});

test("with no match in the text, it is the beginning", () => {
  expect(marked("word ".repeat(100), "title")).toMatch(/^(word )+word…$/);
});

test("the word is always shown and marked, and no cut falls inside a character", () => {
  const filler = fc.string({
    unit: fc.constantFrom("𠮷", "👍🏽", "か\u3099", "x ", "。"),
    maxLength: 2500,
    size: "max",
  });
  fc.assert(
    fc.property(filler, filler, (before, after) => {
      const { text, highlights } = excerptOf(`${before}東京${after}`, "東京");
      expect(highlights.map((span) => text.slice(...span))).toEqual(["東京"]);
      expect(text).not.toMatch(/\p{Cs}|^…(\u3099|\u{1f3fd})|[か👍]…$/u);
      expect(text.length).toBeLessThan(100);
    }),
    { seed: 1, numRuns: 100 },
  );
});
