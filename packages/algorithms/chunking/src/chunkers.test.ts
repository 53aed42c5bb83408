import { createCipheriv } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { contentDefined, fixedSize, GEAR, WINDOW } from "./chunkers.ts";
import { Splitter } from "./splitter.ts";

const noise = (size, seed = 0) =>
  createCipheriv("aes-128-ctr", Buffer.alloc(16, seed), Buffer.alloc(16)).update(Buffer.alloc(size));

function split(chunker, ...parts) {
  const splitter = new Splitter(chunker);
  const blocks = [];
  for (const part of [...parts, undefined])
    for (const block of part ? splitter.push(part) : splitter.end())
      blocks.push(Buffer.from(block).toString("latin1"));
  return blocks;
}

/** The rule as it is stated: each window hashed by itself. */
function obviousCut(bytes, average) {
  const [min, end] = [average >> 1, Math.min(bytes.length, 4 * average)];
  for (let at = min + 1; at < end; at++) {
    const hash = bytes.subarray(at - WINDOW, at).reduce((sum, byte) => (2 * sum + GEAR[byte]) >>> 0, 0);
    if (hash < Math.floor(2 ** 32 / min)) return at;
  }
  return end;
}

test("a cut is where the obvious loop finds it", () => {
  fc.assert(
    fc.property(
      fc.nat(255),
      fc.nat(1500),
      fc.integer({ min: 64, max: 300 }),
      fc.nat(7),
      (seed, size, average, skew) => {
        const bytes = noise(size + skew, seed).subarray(skew);
        expect(contentDefined(average).cut(bytes)).toBe(obviousCut(bytes, average));
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});

test("the cuts are those that stored blocks were made with", () => {
  expect(split(contentDefined(4096), noise(20_000)).map((block) => block.length)).toMatchInlineSnapshot(`
    [
      3318,
      3942,
      2489,
      5416,
      2749,
      2086,
    ]
  `);
});

test("blocks come to the average, within their bounds, whatever the bytes", () => {
  const sizes = split(contentDefined(4096), noise(4e6)).map((block) => block.length);
  expect(4e6 / sizes.length / 4096).toBeCloseTo(1, 1);
  const repetitive = split(contentDefined(4096), Buffer.alloc(1e5)).map((block) => block.length);
  for (const all of [sizes, repetitive])
    expect(all.slice(0, -1).filter((size) => size < 2048 || size > 16_384)).toEqual([]);
});

test.each([contentDefined, fixedSize])(
  "%o cuts the same however the bytes arrive, and loses none",
  (chunker) => {
    const bytes = noise(5000);
    fc.assert(
      fc.property(fc.array(fc.nat(5000)), (places) => {
        const ends = [0, ...places.sort((a, b) => a - b), 5000];
        const blocks = split(chunker(100), ...ends.slice(1).map((end, i) => bytes.subarray(ends[i], end)));
        expect(blocks).toEqual(split(chunker(100), bytes));
        expect(blocks.join("")).toBe(bytes.toString("latin1"));
      }),
      { seed: 2 },
    );
    expect(split(chunker(100))).toEqual([]);
  },
);

test("an insert changes about one block that was cut by content, and every later one that was cut by size", () => {
  const bytes = noise(400_000);
  function changed(chunker, at) {
    const known = new Set(split(chunker, bytes));
    return split(chunker, bytes.subarray(0, at), noise(10, 1), bytes.subarray(at)).filter(
      (block) => !known.has(block),
    );
  }
  const counts = Array.from({ length: 20 }, (_, i) => changed(contentDefined(4096), 19_997 * i).length);
  expect(counts.reduce((sum, count) => sum + count)).toBeLessThan(25);
  expect(changed(fixedSize(4000), 200_000)).toHaveLength(51);
});
