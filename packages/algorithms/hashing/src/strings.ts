// Fast, seeded hashes of strings, for tables and sketches. They are not cryptographic.
// Stored sketches depend on the exact values, so a test pins them.

/** MurmurHash3's finalizer: flipping any input bit flips each output bit half the time. */
export function avalanche(hash: number): number {
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

const halves = new Uint32Array(2);

/**
 * Two independent 32-bit hashes from one pass over the text. The result is one shared array, so that a
 * lookup allocates nothing: read it before the next call.
 */
export function hash64(text: string, seed = 0): Uint32Array {
  let high = seed ^ text.length;
  let low = ~high;
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    high = Math.imul(high ^ unit, 0xcc9e2d51);
    high ^= high >>> 15;
    low = Math.imul(low ^ unit, 0x1b873593);
    low ^= low >>> 13;
  }
  halves[0] = avalanche(high ^ Math.imul(low, 0x9e3779b1));
  halves[1] = avalanche(low);
  return halves;
}

/** An unsigned 32-bit hash. Pass one hash as the seed of the next to hash several strings as one. */
export function hash32(text: string, seed = 0): number {
  return hash64(text, seed)[0] ?? 0;
}
