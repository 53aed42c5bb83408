import fc from "fast-check";
import { expect, test } from "vitest";
import { fold, tidy } from "./fold.ts";

test.each([
  ["Crème BRÛLÉE", "creme brulee"],
  ["Cre\u0300me", "creme"],
  ["Straße STRAẞE", "strasse strasse"],
  ["İstanbul ıspanak", "istanbul ispanak"],
  ["Łódź Ørsted Đà Nẵng", "lodz orsted da nang"],
  ["ＣＯＶＩＤ－１９", "covid-19"],
  ["ｺﾛﾅｳｲﾙｽ　ﾜｸﾁﾝ ｶﾞｲﾄﾞ", "コロナウイルス ワクチン ガイド"],
  ["ΟΔΟΣ", "οδοσ"],
  ["it’s", "it's"],
  ["in\u200bvis\u00adible", "invisible"],
  ["  new \t\u00a0york  ", "new york "],
  ["数据库", "数据库"],
])("%s folds to %s", (text, folded) => {
  expect(fold(text)).toBe(folded);
});

test.each([
  ["か", "がっこう"],
  ["и", "йод"],
  ["क", "ख"],
  ["new ", "news"],
])("%j is no prefix of %s", (prefix, text) => {
  expect(fold(text).startsWith(fold(prefix))).toBe(false);
});

test("whatever has been typed of a text folds to a prefix of it", () => {
  const letter = fc.constantFrom(..."aZ éßİΣσ日がｱＡﬁ😀　’한");
  const property = fc.property(fc.array(letter), fc.array(letter), (typed, rest) =>
    fold([...typed, ...rest].join("")).startsWith(fold(typed.join(""))),
  );
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("the short cut for ASCII agrees with the long way", () => {
  const property = fc.property(fc.string({ unit: "grapheme-ascii" }), (text) => {
    expect([fold(text), tidy(text)]).toEqual([fold(`\u200e${text}`), tidy(`\u200e${text}`)]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("tidying a text does not change what it matches", () => {
  const unit = fc.constantFrom(..."aE \t\u00a0\u3000\ufeff\u200b\u202e\u0301\u3099かक़");
  const property = fc.property(fc.string({ unit }), (text) => {
    expect(fold(tidy(text)).trimEnd()).toBe(fold(text).trimEnd());
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("a tidy text keeps its case, accents, width and emoji", () => {
  expect(tidy(" Cafe\u0301 \n ＡＢ　👩‍💻\u202e ")).toBe("Café ＡＢ　👩‍💻");
});
