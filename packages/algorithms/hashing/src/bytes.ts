// A fast, seeded hash of bytes, four at a time. It is not cryptographic, and nothing stored depends on its values.
import { avalanche } from "./strings.ts";

/** The seed goes into every word, so that keys that collide under one seed are parted by another. */
function absorb(hash: number, word: number, seed: number): number {
  const mixed = Math.imul(word ^ seed, 0xcc9e2d51);
  hash = (hash + Math.imul(mixed ^ (mixed >>> 15), 0x1b873593)) | 0;
  return (Math.imul((hash << 13) | (hash >>> 19), 5) + seed) | 0;
}

/** A signed 32-bit hash, since V8 would box half of all unsigned ones. */
export function hashBytes(view: DataView, start: number, end: number, seed: number): number {
  // Unless V8 knows it for an integer, it adds in floating point, which makes this three times as slow.
  seed |= 0;
  let hash = Math.imul(end - start, 0x9e3779b1);
  let last = 0;
  if (end - start >= 4) {
    for (let at = start; at < end - 4; at += 4) hash = absorb(hash, view.getInt32(at, true), seed);
    last = view.getInt32(end - 4, true);
  } else for (let at = start; at < end; at++) last = (last << 8) | view.getUint8(at);
  return avalanche(absorb(hash, last, seed));
}
