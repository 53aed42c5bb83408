import { expect, test } from "vitest";
import { hashBytes } from "./bytes.ts";

function hashOf(text, seed = 1, before = "") {
  const bytes = new TextEncoder().encode(`${before}${text}${before}`);
  return hashBytes(new DataView(bytes.buffer), before.length, bytes.length - before.length, seed);
}

test("a hash depends on its own bytes and its seed, and not on what lies around them", () => {
  for (const text of ["", "a", "abc", "abcd", "abcde", "https://example.com/"]) {
    expect(hashOf(text, 1, "xyz")).toBe(hashOf(text));
    expect(hashOf(text, 2)).not.toBe(hashOf(text));
    expect(hashOf(`${text}\0`)).not.toBe(hashOf(text));
  }
});

test("keys that are much alike spread evenly, at both ends of the hash, and seldom collide", () => {
  const hashes = Array.from({ length: 2 ** 17 }, (_, n) => hashOf(`https://example.com/${n}/page`));
  for (const bucketOf of [(hash) => hash >>> 26, (hash) => hash & 63]) {
    const counts = Array(64).fill(0);
    for (const hash of hashes) counts[bucketOf(hash)]++;
    expect(Math.max(...counts.map((count) => Math.abs(count / 2048 - 1)))).toBeLessThan(0.1);
  }
  expect(hashes.length - new Set(hashes).size).toBeLessThan(10);
});
