// A Bloom filter that can forget a key. Each bit becomes a counter of four bits, so it takes four times the memory.
// A counter that has once been full stays full, and so a key that was added and not deleted is never denied.
import { hash64 } from "@casebook/hashing";
import { bitsFor, probesFor } from "./bloom.ts";

const FULL = 15;

export class CountingBloom {
  /** Two counters to a byte. */
  readonly #counters: Uint8Array;
  readonly #probes: number;

  constructor(capacity: number, falsePositiveRate: number) {
    const counters = bitsFor(capacity, falsePositiveRate);
    this.#counters = new Uint8Array(Math.ceil(counters / 2));
    this.#probes = probesFor(capacity, counters);
  }

  get bytes(): number {
    return this.#counters.length;
  }

  add(key: string): void {
    this.#change(key, 1);
  }

  /** Only for a key that was added: any other would take from the counters of those that were. */
  delete(key: string): void {
    this.#change(key, -1);
  }

  mightContain(key: string): boolean {
    return this.#change(key, 0) > 0;
  }

  /** Returns the lowest of the key's counters, as they were. */
  #change(key: string, by: number): number {
    const hash = hash64(key);
    const counters = this.#counters;
    let lowest = FULL;
    for (let at = hash[0] ?? 0, left = this.#probes; left > 0; left--, at = (at + (hash[1] ?? 0)) >>> 0) {
      const counter = Math.floor((at / 2 ** 31) * counters.length);
      const shift = 4 * (counter & 1);
      const byte = counters[counter >>> 1] ?? 0;
      const count = (byte >> shift) & FULL;
      if (count < FULL && count + by >= 0) counters[counter >>> 1] = byte + (by << shift);
      lowest = Math.min(lowest, count);
    }
    return lowest;
  }
}
