// The external sort. Records fill memory, are sorted there and written out as a run, and the runs are merged.
// The order is that of the bytes, so a caller sorts by anything else by writing it first, big end first.
import { cut, type Workspace } from "./disk.ts";
import { fewEnough, Merge, type SortedRun } from "./merge.ts";
import { sortRecords } from "./radix.ts";
import { BUFFER_BYTES, type Cursor, LENGTH_BYTES, removeRuns, writeRun } from "./runs.ts";
import { bytesOf, compare, copy, viewOf, wordsOf } from "./spans.ts";

/** What sorting a record takes besides its bytes: two pairs of words. */
const INDEX_BYTES = 16;
const MIN_MEMORY_BYTES = 256;
const AHEAD = 64;
const SMALL_RUNS = 128;

export class Sorter {
  /** An eighth of the memory. */
  readonly maxRecordBytes: number;
  readonly #workspace: Workspace;
  readonly #unique: boolean;
  readonly #output: Uint8Array;
  readonly #records: Uint8Array;
  readonly #view: DataView;

  #used = 0;
  #count = 0;
  #longest = 0;
  #runs: SortedRun[] = [];

  /** With `unique`, only one of equal records is kept. */
  constructor(workspace: Workspace, { unique = false } = {}) {
    const { memory } = workspace;
    if (memory.length < MIN_MEMORY_BYTES)
      throw new RangeError(`A sort needs at least ${MIN_MEMORY_BYTES} bytes`);
    this.maxRecordBytes = memory.length >>> 3;
    this.#workspace = workspace;
    this.#unique = unique;
    [this.#output, this.#records] = cut(memory, Math.min(BUFFER_BYTES, memory.length / 16));
    this.#view = viewOf(this.#records);
  }

  /** Copies the record, so its array can be used again. */
  add(record: Uint8Array): void {
    this.#records.set(record, this.#reserve(record.length));
  }

  addSpan(view: DataView, start: number, end: number): void {
    copy(view, start, end, this.#view, this.#reserve(end - start));
  }

  /**
   * Every record, in order. Each is a view of the sorter's memory: use or copy it before asking for the next.
   * However the loop ends, the sorter is then empty and its files are gone.
   */
  *sorted(): Generator<Uint8Array, void> {
    const workspace = this.#workspace;

    const runs =
      this.#runs.length > 0
        ? fewEnough(workspace, this.finish(), { unique: this.#unique, consumes: true })
        : [];
    try {
      const records = runs.length > 0 ? new Merge(workspace, runs, this.#unique) : this.#sortHeld();
      while (records.next()) yield bytesOf(records.view, records.start, records.end);
    } finally {
      removeRuns(workspace.disk, runs);
    }
  }

  /**
   * Ends the run if it has reached about `runBytes`. A run that fits in the processor's cache is sorted much faster than
   * one that fills the memory. Once there are many they are let grow, so that one merge can still read them all.
   */
  spillIfOver(runBytes: number): void {
    const allowed = runBytes * 1.02 ** Math.max(0, this.#runs.length - SMALL_RUNS);
    if (this.#used + INDEX_BYTES * this.#count > Math.min(allowed, 0.95 * this.#records.length))
      this.#spill();
  }

  /** Puts everything on the disk, for a `Merge` with the runs of other sorters. The sorter is then empty. */
  finish(): SortedRun[] {
    this.#spill();
    return this.#runs.splice(0);
  }

  #reserve(length: number): number {
    if (length > this.maxRecordBytes)
      throw new RangeError(`A record of ${length} bytes is over the limit of ${this.maxRecordBytes}`);
    // The index starts at a multiple of 8, and the sort reads a word past a record's end.
    const needed = this.#used + LENGTH_BYTES + length + 8 + INDEX_BYTES * (this.#count + 1);
    if (needed > this.#records.length) this.#spill();
    const start = this.#used + LENGTH_BYTES;
    this.#view.setInt32(this.#used, length, true);
    this.#used = start + length;
    this.#count++;
    if (length > this.#longest) this.#longest = length;
    return start;
  }

  #spill(): void {
    for (const run of writeRun(this.#workspace.disk, this.#sortHeld(), this.#output))
      this.#runs.push({ ...run, longest: this.#longest, level: 1 });
  }

  #sortHeld(): Cursor {
    const view = this.#view;
    const words = wordsOf(cut(this.#records, this.#used + 7)[1]);
    const pairs = words.subarray(0, 2 * this.#count);
    for (let i = 1, at = 0; i < pairs.length; i += 2) {
      pairs[i] = at + LENGTH_BYTES;
      at += LENGTH_BYTES + view.getInt32(at, true);
    }
    sortRecords(view, pairs, words.subarray(pairs.length));
    this.#used = this.#count = 0;
    return new Held(view, pairs, this.#unique);
  }
}

/** Records that are still in memory, in the order of their index. */
class Held implements Cursor {
  readonly view: DataView;
  start = 0;
  end = 0;
  readonly #pairs: Int32Array;
  readonly #unique: boolean;
  #at = 1;

  constructor(view: DataView, pairs: Int32Array, unique: boolean) {
    this.view = view;
    this.#pairs = pairs;
    this.#unique = unique;
  }

  next(): boolean {
    const { view } = this;
    while (this.#at < this.#pairs.length) {
      if (this.#at % (2 * AHEAD) === 1) this.#fetchAhead();
      const start = this.#pairs[this.#at] ?? 0;
      const end = start + view.getInt32(start - LENGTH_BYTES, true);
      const mayRepeat = this.#unique && this.#at > 1 && end - start === this.end - this.start;
      this.#at += 2;
      if (mayRepeat && compare(view, start, end, view, this.start, this.end) === 0) continue;
      this.start = start;
      this.end = end;
      return true;
    }
    return false;
  }

  /** Sorted records lie all over memory. Touching several in a row lets the processor wait for them all at once. */
  #fetchAhead(): void {
    const { view } = this;
    const pairs = this.#pairs;
    const stop = Math.min(this.#at + 2 * AHEAD, pairs.length);
    for (let i = this.#at; i < stop; i += 2) {
      const start = pairs[i] ?? 0;
      pairs[i - 1] = view.getUint8(start + view.getInt32(start - LENGTH_BYTES, true));
    }
  }
}
