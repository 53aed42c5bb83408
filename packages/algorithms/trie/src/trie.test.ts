import fc from "fast-check";
import { expect, test } from "vitest";
import { cutByWeight, PhraseList, Shards, Trie } from "./index.ts";

// Few letters and few scores, so that prefixes are shared and ties are common. The two emoji differ in their last byte.
const letter = fc.constantFrom("a", "a", "a", "b", "b", " ", "\0", "é", "Ａ", "😀", "😁");
const word = (maxLength) => fc.string({ unit: letter, maxLength });
const phrase = fc
  .tuple(fc.constantFrom("", "", "abab"), word(5), fc.constantFrom("", "same", "Other", "日本"), fc.nat(6))
  .map(([stem, rest, text, score]) => ({ key: stem + rest, text: text === "same" ? rest : text, score }));
const dictionary = fc.uniqueArray(phrase, { selector: ({ key }) => key, maxLength: 300, size: "max" });

const bruteForce = (phrases, prefix, isAllowed = () => true) =>
  phrases
    .filter((phrase) => phrase.key.startsWith(prefix) && isAllowed(phrase))
    .sort((a, b) => b.score - a.score || Buffer.compare(Buffer.from(a.key), Buffer.from(b.key)))
    .slice(0, 10);

const prefixesOf = (phrases) =>
  new Set(phrases.flatMap(({ key }) => [...key, ""].map((_, end) => [...key].slice(0, end).join(""))));

const bytesOf = (shards) => new Uint8Array(Buffer.concat(shards.toBytes())).buffer;
const numbered = (count, scoreOf) =>
  Array.from({ length: count }, (_, n) => ({ key: String(n).padStart(5, "0"), text: "", score: scoreOf(n) }));

test("every prefix gets the brute-force top ten, whatever is hidden and wherever the shards are cut", () => {
  const cases = [dictionary, fc.array(word(6)), fc.array(fc.nat(300), { maxLength: 6 }), fc.nat(4)];
  const property = fc.property(...cases, (phrases, strays, cuts, hiddenInFour) => {
    const packed = PhraseList.of(phrases);
    const inOrder = cuts.map((cut) => cut % (phrases.length + 1)).sort((a, b) => a - b);
    const stored = Shards.fromBytes(bytesOf(Shards.cut(packed, inOrder)));
    const whole = new Trie(packed);
    const hidden = new Set(phrases.filter((_, n) => n % 4 < hiddenInFour).map(({ key }) => key));
    const isAllowed = ({ key }) => !hidden.has(key);

    for (const prefix of ["", ...prefixesOf(phrases), ...strays]) {
      expect(whole.top(prefix)).toEqual(bruteForce(phrases, prefix));
      expect(stored.top(prefix, isAllowed)).toEqual(bruteForce(phrases, prefix, isAllowed));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test("filling the list after hiding looks at no more phrases than it must", () => {
  const trie = new Trie(PhraseList.of(numbered(20_000, (n) => (n * 7919) % 20_000)));
  let seen = 0;
  const found = trie.top("", ({ score }) => ++seen && score < 19_950);
  expect(found.map(({ score }) => 19_949 - score)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
  expect(seen).toBe(10 + 50 + 10);
});

test("shards cut by weight get equal shares of the scores, and a narrow prefix goes to one of them", () => {
  const packed = PhraseList.of(numbered(10_000, (n) => 10_000 - n));
  const shards = Shards.cut(packed, cutByWeight(packed, 4));
  const shares = shards.tries.map(({ phrases }) => phrases.scores.reduce((a, b) => a + b) / 50_005_000);
  expect(shares.map((share) => share.toFixed(3))).toEqual(Array(4).fill("0.250"));
  expect(["0", "09", "1"].map((prefix) => shards.holding(prefix).length)).toEqual([4, 1, 0]);
});

test("a phrase that outweighs a share gets a shard, and the rest share the others", () => {
  const packed = PhraseList.of(numbered(10, (n) => (n === 0 ? 1000 : 1)));
  expect(cutByWeight(packed, 4)).toEqual([1, 4, 7]);
});

test("keys out of order or repeated are refused", () => {
  const list = new PhraseList();
  list.add({ key: "b", text: "b", score: 1 });
  for (const key of ["a", "b"]) expect(() => list.add({ key, text: key, score: 1 })).toThrow("in order");
});

test("format 1 still opens, and bytes that are cut short or of another format do not", () => {
  const stored =
    "AAAAAAAA8D8AAAAAAADwPwAAAAAAAPA/AAAAAAAABEAAAAAAAAAAQAAAAAAJAAAAAAAAAAAA8D8EAAAAAAAAAAAAAAAAAPA/BQAAAAAAAAAAAAAAAAAiQGNhZmVDYWbDqQAAAAAAAAAAAAAAAAAAQAEAAAABAAAAAAAAAAAAAEAAAAAAAQAAAAAAAAAAAPA/AAAAAAAAAAAAAAAAAADwPwAAAAAAAAAAAAAAAAAA8D8AAAAAAAAAAA==";
  const { buffer } = new Uint8Array(Buffer.from(stored, "base64"));
  expect(Shards.fromBytes(buffer).top("c")).toEqual([{ key: "cafe", text: "Café", score: 2.5 }]);
  expect(() => Shards.fromBytes(buffer.slice(0, 100))).toThrow(RangeError);
  expect(() => Shards.fromBytes(Float64Array.of(2, 0).buffer)).toThrow("format 1");
});
