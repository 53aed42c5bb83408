// A hash table from keys to counts, inside one block of memory. Entries grow from the block's start and slots from
// its end, and the table is full when they would meet. A `Map` takes several times the memory, and cannot say how much.
import { copy, matching, viewOf, wordsOf } from "./spans.ts";

/** An entry is a number of this size and then its key. Partitions hold entries in the same form. */
export const VALUE_BYTES = 8;
/** Before each entry are its key's hash and length. */
const HEADER_BYTES = 8;
const FIRST_SLOTS = 16;
const MAX_LOAD = 0.6;

/** With its memory, this is all there is to a table: enough for another thread to look things up in it. */
export interface TableShape {
  size: number;
  used: number;
  slots: number;
}

/** An entry is named by where it starts in `view`, which is never 0. */
export class KeyTable implements Iterable<number> {
  readonly view: DataView;
  readonly #words: Int32Array;
  #size = 0;
  #used = 0;
  #slots = FIRST_SLOTS;
  /** Where the slots start in `words`. A slot is a hash and an entry, so a miss seldom has to look at a key. */
  #base = 0;

  constructor(memory: Uint8Array, shape?: TableShape) {
    this.view = viewOf(memory);
    this.#words = wordsOf(memory);
    if (shape) ({ size: this.#size, used: this.#used, slots: this.#slots } = shape);
    this.#base = this.#words.length - 2 * this.#slots;
    if (!shape) this.clear();
  }

  get size(): number {
    return this.#size;
  }

  get shape(): TableShape {
    return { size: this.#size, used: this.#used, slots: this.#slots };
  }

  /** Returns 0 if the key is not there. */
  find(view: DataView, start: number, end: number, hash: number): number {
    return this.#words[this.#slotOf(view, start, end, hash) + 1] ?? 0;
  }

  /** Adds to the key's count. Returns false, and changes nothing, if the key is new and there is no room for it. */
  add(view: DataView, start: number, end: number, hash: number, count: number): boolean {
    const slot = this.#slotOf(view, start, end, hash);
    const entry = this.#words[slot + 1] ?? 0;
    if (entry === 0) return this.#insert(slot, view, start, end, hash, count);
    this.view.setFloat64(entry, this.countOf(entry) + count, true);
    return true;
  }

  countOf(entry: number): number {
    return this.view.getFloat64(entry, true);
  }

  hashOf(entry: number): number {
    return this.view.getInt32(entry - HEADER_BYTES, true);
  }

  endOf(entry: number): number {
    return entry + VALUE_BYTES + this.view.getInt32(entry - 4, true);
  }

  clear(): void {
    this.#size = this.#used = 0;
    this.#words.fill(0, this.#base);
  }

  /** One object stands for every step, where a generator would leave garbage for each. */
  [Symbol.iterator](): Iterator<number, number> {
    const step = { done: false, value: 0 };
    const next = () => {
      step.value = HEADER_BYTES + (step.value && this.endOf(step.value));
      step.done = step.value > this.#used;
      return step;
    };
    return { next };
  }

  /** The key's slot, or the empty one where it would go. */
  #slotOf(view: DataView, start: number, end: number, hash: number): number {
    const words = this.#words;
    const length = end - start;
    for (let probe = hash; ; probe = (probe + 1) | 0) {
      const slot = this.#base + 2 * (probe & (this.#slots - 1));
      const entry = words[slot + 1] ?? 0;
      if (entry === 0) return slot;
      if (words[slot] !== hash || this.view.getInt32(entry - 4, true) !== length) continue;
      if (matching(view, start, this.view, entry + VALUE_BYTES, length) === length) return slot;
    }
  }

  #insert(slot: number, view: DataView, start: number, end: number, hash: number, count: number): boolean {
    const entry = this.#used + HEADER_BYTES;
    const used = entry + VALUE_BYTES + end - start;
    const mustGrow = this.#size >= MAX_LOAD * this.#slots;
    if (used > 4 * (mustGrow ? this.#base - 2 * this.#slots : this.#base)) return false;
    this.view.setInt32(entry - HEADER_BYTES, hash, true);
    this.view.setInt32(entry - 4, end - start, true);
    this.view.setFloat64(entry, count, true);
    copy(view, start, end, this.view, entry + VALUE_BYTES);
    this.#words[slot] = hash;
    this.#words[slot + 1] = entry;
    this.#used = used;
    this.#size++;
    if (mustGrow) this.#grow();
    return true;
  }

  /** The new slots are made from the entries, so they can take the place of the old. */
  #grow(): void {
    const slots = 2 * this.#slots;
    const base = this.#words.length - 2 * slots;
    this.#slots = slots;
    this.#base = base;
    const words = this.#words.fill(0, base);
    for (let entry = HEADER_BYTES; entry <= this.#used; entry = this.endOf(entry) + HEADER_BYTES) {
      const hash = this.hashOf(entry);
      let probe = hash & (slots - 1);
      while (words[base + 2 * probe + 1] !== 0) probe = (probe + 1) & (slots - 1);
      words[base + 2 * probe] = hash;
      words[base + 2 * probe + 1] = entry;
    }
  }
}
