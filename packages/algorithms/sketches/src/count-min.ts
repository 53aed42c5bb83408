// Counts any number of keys in fixed memory. Each key has one counter in every row, shared with other
// keys, and its estimate is the smallest of them: sometimes too high, never too low.
import { hash64 } from "@casebook/hashing";

const MAX_COUNT = 2 ** 32 - 1;

export class CountMin {
  readonly #counters: Uint32Array;
  readonly #width: number;
  readonly #depth: number;

  /** An estimate exceeds the truth by over `e / width` of all additions with probability `e^-depth`. */
  constructor(width: number, depth = 4) {
    this.#width = width;
    this.#depth = depth;
    this.#counters = new Uint32Array(width * depth);
  }

  get bytes(): number {
    return this.#counters.byteLength;
  }

  /** Returns the key's new estimate. */
  add(key: string, count = 1): number {
    const hash = hash64(key);
    let least = MAX_COUNT;
    for (let row = 0; row < this.#depth; row++) {
      const cell = this.#cell(hash, row);
      const sum = Math.min(MAX_COUNT, (this.#counters[cell] ?? 0) + count);
      this.#counters[cell] = sum;
      least = Math.min(least, sum);
    }
    return least;
  }

  estimate(key: string): number {
    const hash = hash64(key);
    let least = MAX_COUNT;
    for (let row = 0; row < this.#depth; row++) {
      least = Math.min(least, this.#counters[this.#cell(hash, row)] ?? 0);
    }
    return least;
  }

  /** Ages every count, so that what was popular long ago gives way to what is popular now. */
  halve(): void {
    const counters = this.#counters;
    for (let cell = 0; cell < counters.length; cell++) counters[cell] = (counters[cell] ?? 0) >>> 1;
  }

  #cell(hash: Uint32Array, row: number): number {
    const position = ((hash[0] ?? 0) + Math.imul(row, hash[1] ?? 0)) >>> 0;
    return row * this.#width + (((position / 2 ** 32) * this.#width) | 0);
  }
}
