// A set of whole numbers as one bit each: exact, and the smallest there is when the numbers are dense.
import { wordsOf } from "./spans.ts";

export class Bitmap {
  /** It holds numbers from 0 to one less than this. */
  readonly bits: number;
  readonly #words: Int32Array;

  /** It takes the memory as it is, up to 512 MiB of it. */
  constructor(memory: Uint8Array) {
    this.#words = wordsOf(memory.subarray(0, 2 ** 29));
    this.bits = 32 * this.#words.length;
  }

  /** False for any number that is out of range. */
  has(number: number): boolean {
    return number >= 0 && number < this.bits && ((this.#words[number >>> 5] ?? 0) & (1 << number)) !== 0;
  }

  add(number: number): void {
    this.#words[number >>> 5] = (this.#words[number >>> 5] ?? 0) | (1 << number);
  }

  delete(number: number): void {
    this.#words[number >>> 5] = (this.#words[number >>> 5] ?? 0) & ~(1 << number);
  }

  clear(): void {
    this.#words.fill(0);
  }
}
