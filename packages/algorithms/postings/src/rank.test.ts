import { MemoryDisk } from "@casebook/external";
import fc from "fast-check";
import { expect, test } from "vitest";
import { analyzer, buildSegment, Index, parseQuery, Segment, scanner } from "./index.ts";

const analyze = analyzer((word) => word.replace(/(?<=..)s$/, ""));

async function bytesOf(documents, memoryBytes = 2 ** 20, disk = new MemoryDisk()) {
  const pieces = [];
  for await (const piece of buildSegment([documents], analyze, { disk, memory: new Uint8Array(memoryBytes) }))
    pieces.push(piece.slice());
  return new Uint8Array(Buffer.concat(pieces)).buffer;
}
const segmentOf = async (documents) => new Segment(await bytesOf(documents));
const numbered = (texts) => texts.map((text, id) => ({ id, title: "", text, ...(text.title && text) }));

async function found(texts, typed) {
  const index = new Index([await segmentOf(numbered(texts))]);
  return index.top(parseQuery(typed, analyze), 10).map(({ id }) => id);
}

const WORDS = [
  "the",
  "cache",
  "caches",
  "hit",
  "miss",
  "cold",
  "東",
  "京",
  "東京",
  "京都",
  "rare",
  "é",
  "zebra",
];
/** Early words are common, so that their lists have many blocks. */
const word = fc
  .tuple(fc.nat(WORDS.length - 1), fc.nat(WORDS.length - 1))
  .map((both) => WORDS[Math.min(...both)]);
const run = (maxLength) => fc.array(word, { maxLength, size: "max" }).map((words) => words.join(" "));
/** Segments differ in their average length, which their bounds assume. */
const group = fc
  .constantFrom(2, 8, 40)
  .chain((length) =>
    fc.array(fc.record({ title: run(1), text: run(length) }), { maxLength: 400, size: "max" }),
  );
const piece = fc
  .tuple(fc.constantFrom("%", "%", "%", '"%"', "-%", '-"%"'), run(3), fc.constantFrom(" ", "-", ""))
  .map(([form, words, glue]) => form.replace("%", words.replaceAll(" ", glue)));
const typed = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join(" "));

test("skipping never changes the best, their order or their scores, however the documents lie in segments", async () => {
  const searches = fc.array(fc.tuple(typed, fc.constantFrom(1, 10, 10, 100)), {
    minLength: 25,
    maxLength: 25,
  });
  let nonEmpty = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(group, { maxLength: 3 }), searches, async (groups, searches) => {
      let id = 0;
      const parts = groups.map((texts) => texts.map((text) => ({ ...text, id: id++ })));
      const dropped = new Set(parts.flat().flatMap(({ id }) => (id % 7 === 3 ? id : [])));
      const index = new Index(await Promise.all(parts.map(segmentOf)), dropped);
      const scan = scanner(parts.flat(), analyze);
      for (const [text, count] of searches) {
        const query = parseQuery(text, analyze);
        const expected = scan(query, id).filter((hit) => !dropped.has(hit.id));
        expect(index.top(query, count), text).toEqual(expected.slice(0, count));
        nonEmpty += Number(expected.length > count);
      }
    }),
    { seed: 1, numRuns: 40, endOnFailure: true },
  );
  expect(nonEmpty).toBeGreaterThan(200);
});

test("a common word beside a rare one is hardly read", async () => {
  const texts = Array.from({ length: 20_000 }, (_, i) =>
    i < 10 || i % 2000 === 0 ? "the zebra" : "the cat",
  );
  const index = new Index([await segmentOf(numbered(texts))]);
  expect(index.top(parseQuery("the zebra", analyze), 10)).toHaveLength(10);
  expect(index.postingsRead).toBeLessThan(1000);
});

test("a score is BM25 as worked out by hand", async () => {
  const index = new Index([await segmentOf(numbered(["a a b c", "b c", "c d e"]))]);
  const expected = (Math.log(1 + 2.5 / 1.5) * 2 * 2.2) / (2 + 1.2 * (0.25 + (0.75 * 4) / 3));
  expect(index.top(parseQuery("a", analyze), 10)).toEqual([{ id: 0, score: expect.closeTo(expected, 12) }]);
});

test.each([
  ["a title beats repetition", ["cache cache cache", { title: "Cache", text: "hit miss" }], "cache", [1, 0]],
  ["more of the words beat fewer", ["cold hit", "cold miss", "the end"], "cold miss", [1, 0]],
  ["a phrase keeps its order", ["cold cache", "cache cold", "cold the cache"], '"cold caches"', [0]],
  ["a phrase does not run on from the title", [{ title: "cold", text: "cache" }], '"cold cache"', []],
  ["a quote is required", ["hit", "hit miss"], "hit “miss", [1]],
  ["a minus excludes", ["hit", "hit miss", "hit cold cache"], 'hit -miss -"cold cache"', [0]],
  ["a hyphen joins, and does not exclude", ["b tree", "tree b", "b"], "B-tree", [0]],
  ["exclusion alone finds nothing", ["hit"], "-miss", []],
  ["a Japanese word is found inside a run", ["東京都に住む", "京都に行く", "東の京都"], "東京都", [0]],
  ["so is one character", ["我的猫很好", "狗"], "猫", [0]],
  ["a Chinese sentence finds its parts", ["缓存", "分布式缓存系统", "天气"], "如何实现分布式缓存", [1, 0]],
])("%s", async (_, texts, query, expected) => expect(await found(texts, query)).toEqual(expected));

test("a build that spills to disk makes the same bytes, and leaves no file", async () => {
  const documents = numbered(fc.sample(run(20), { seed: 2, numRuns: 3000 }));
  const disk = new MemoryDisk();
  const spilled = await bytesOf(documents, 8192, disk);
  expect(Buffer.from(spilled).equals(Buffer.from(await bytesOf(documents, 2 ** 23)))).toBe(true);
  expect([Number(disk.create()) > 10, disk.files.size]).toEqual([true, 1]);
});

test("bytes that are cut short, or of another format, are refused", async () => {
  const bytes = await bytesOf(numbered(["cache"]));
  for (const end of [0, -1, -8]) expect(() => new Segment(bytes.slice(0, end))).toThrow("format 1");
  new Float64Array(bytes).fill(2, -11, -10);
  expect(() => new Segment(bytes)).toThrow("format 1");
});
