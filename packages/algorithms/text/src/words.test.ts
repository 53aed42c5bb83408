import fc from "fast-check";
import { expect, test } from "vitest";
import { fold } from "./fold.ts";
import { eachWord, words } from "./words.ts";

test.each([
  ["Don't split a B-tree, v2.", ["don", "t", "split", "a", "b", "tree", "v2"]],
  ["Crème BRÛLÉE — Straße", ["creme", "brulee", "strasse"]],
  ["cre\u0300me hy\u00adphen ﬁle ＡＢＣ１", ["creme", "hyphen", "file", "abc1"]],
  ["Привет, мир! हिन्दी भाषा", ["привет", "мир", "हिन्दी", "भाषा"]],
  ["Redis缓存。𠮷野家", ["redis", "缓", "存", "𠮷", "野", "家"]],
  ["ｶﾞｰﾄﾞ か\u3099", ["ガ", "ー", "ド", "が"]],
  ["한국".normalize("NFD"), ["한", "국"]],
  ["a😀b \ud800 c", ["a", "b", "c"]],
  ["", []],
])("%j is %j", (text, expected) => expect(words(text)).toEqual(expected));

test("every word is what folding makes of the text at its place, and places never overlap", () => {
  const pieces = fc.oneof(
    fc.constantFrom("a", "B", " ", "İ", "ß", "東", "ｶﾞ"),
    fc.string({ unit: "binary" }),
  );
  fc.assert(
    fc.property(fc.string({ unit: pieces }), (text) => {
      let last = 0;
      eachWord(text, (word, start, end) => {
        expect([word, start >= last, end > start]).toEqual([fold(text.slice(start, end)), true, true]);
        last = end;
      });
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each(["e", "é"])("an endless run of %s is cut into words of 256 letters", (letter) => {
  expect(words(letter.repeat(600))).toEqual([256, 256, 88].map((length) => "e".repeat(length)));
});
