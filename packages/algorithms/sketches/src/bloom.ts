// A set that answers "no" or "maybe" in about 1.44 · log₂(1 / rate) bits a key.
// Bits are only ever set, so a key that was added is never denied.
import { hash64 } from "@casebook/hashing";

const MAX_BITS = 2 ** 31;

export const bitsFor = (capacity: number, falsePositiveRate: number) =>
  Math.ceil((-capacity * Math.log(falsePositiveRate)) / Math.LN2 ** 2);

export const probesFor = (capacity: number, bits: number) =>
  Math.max(1, Math.round((bits / capacity) * Math.LN2));

export class BloomFilter {
  readonly capacity: number;
  readonly #words: Int32Array;
  readonly #probes: number;
  /** Maps a 32-bit hash onto a bit by multiplying, which is several times cheaper than a remainder. */
  readonly #scale: number;

  /**
   * Holds `capacity` keys at the given rate, or at whatever rate the given words allow, which it takes as they are.
   * More keys raise the rate, but never cause a false "no".
   */
  constructor(capacity: number, rateOrWords: number | Int32Array) {
    const isRate = typeof rateOrWords === "number";
    const bits = isRate ? bitsFor(capacity, rateOrWords) : rateOrWords.length * 32;
    if (!(capacity >= 1 && bits >= 1 && bits <= MAX_BITS))
      throw new RangeError(`No filter of up to 256 MiB holds ${capacity} keys in ${bits} bits`);
    this.capacity = capacity;
    this.#words = isRate ? new Int32Array(Math.ceil(bits / 32)) : rateOrWords;
    this.#probes = probesFor(capacity, bits);
    this.#scale = (this.#words.length * 32) / 2 ** 32;
  }

  get bytes(): number {
    return this.#words.byteLength;
  }

  add(key: string): void {
    const hash = hash64(key);
    this.addHashes((hash[0] ?? 0) | 0, (hash[1] ?? 0) | 0);
  }

  mightContain(key: string): boolean {
    const hash = hash64(key);
    return this.mightContainHashes((hash[0] ?? 0) | 0, (hash[1] ?? 0) | 0);
  }

  /** Probe i is at start + i · stride: two hashes do the work of k (Kirsch and Mitzenmacher). */
  addHashes(start: number, stride: number): void {
    const words = this.#words;
    for (let at = start, left = this.#probes; left > 0; left--, at = (at + stride) | 0) {
      const bit = ((at >>> 0) * this.#scale) | 0;
      words[bit >>> 5] = (words[bit >>> 5] ?? 0) | (1 << bit);
    }
  }

  mightContainHashes(start: number, stride: number): boolean {
    const words = this.#words;
    for (let at = start, left = this.#probes; left > 0; left--, at = (at + stride) | 0) {
      const bit = ((at >>> 0) * this.#scale) | 0;
      if (((words[bit >>> 5] ?? 0) & (1 << bit)) === 0) return false;
    }
    return true;
  }
}
