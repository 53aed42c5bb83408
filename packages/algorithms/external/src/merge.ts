// The k-way merge: a heap holds the first record of each sorted run. Every run needs a buffer, so when there are more
// runs than buffers, some are first merged into longer ones, which costs another pass over those.
import { Heap } from "@casebook/heap";
import { cut, type Workspace } from "./disk.ts";
import { type Cursor, LENGTH_BYTES, type Run, RunReader, writeRun } from "./runs.ts";
import { compare, copy, viewOf } from "./spans.ts";

/** With less for each run, a disk would spend its time seeking. */
const MIN_BUFFER_BYTES = 64 * 1024;

export interface SortedRun extends Run {
  /** The length of its longest record, or more. */
  longest: number;
  /** How many times its records have been written. */
  level: number;
}

const inOrder = (a: Cursor, b: Cursor) => compare(a.view, a.start, a.end, b.view, b.start, b.end);

/** Reads runs as one. */
export class Merge implements Cursor {
  view: DataView;
  start = 0;
  end = 0;
  readonly #heads = new Heap(inOrder);
  #current: Cursor | undefined;
  /** A copy of the last record, if repeats are dropped. */
  readonly #last: DataView | undefined;
  #lastLength = -1;

  /** There must be few enough runs for the memory: see `fewEnough`. */
  constructor({ disk, memory }: Workspace, runs: SortedRun[], unique = false) {
    const share = memory.length / (runs.length + 1);
    let [buffer, free] = cut(memory, share);
    this.view = viewOf(buffer);
    this.#last = unique ? this.view : undefined;
    for (const run of runs) {
      [buffer, free] = cut(free, share);
      const reader = new RunReader(disk, [run], buffer);
      if (reader.next()) this.#heads.push(reader);
    }
  }

  next(): boolean {
    for (;;) {
      if (this.#current?.next()) this.#heads.replace(this.#current);
      else if (this.#current) this.#heads.pop();
      this.#current = this.#heads.peek();
      if (!this.#current) return false;
      const { view, start, end } = this.#current;
      if (this.#last) {
        if (end - start === this.#lastLength && compare(view, start, end, this.#last, 0, end - start) === 0)
          continue;
        copy(view, start, end, this.#last, 0);
        this.#lastLength = end - start;
      }
      this.view = view;
      this.start = start;
      this.end = end;
      return true;
    }
  }
}

/** Merges runs until one `Merge` can read all that are left. `spent` hears of those that are no longer needed. */
export function fewEnough(
  { disk, memory }: Workspace,
  sorted: SortedRun[],
  spent: (runs: Run[]) => void,
  unique = false,
): SortedRun[] {
  const longest = sorted.reduce((most, run) => Math.max(most, run.longest), 0);
  const least = Math.max(LENGTH_BYTES + longest + 8, Math.min(MIN_BUFFER_BYTES, memory.length / 8));
  const fanIn = Math.floor(memory.length / least) - 2;
  if (fanIn < 2) throw new RangeError(`Records of ${longest} bytes need more memory to merge`);
  const [output, buffers] = cut(memory, least);

  const runs = sorted.toSorted((a, b) => a.bytes - b.bytes);
  while (runs.length > fanIn) {
    // No more are merged early than have to be, and the shortest go first.
    const some = runs.splice(0, Math.min(fanIn, runs.length - fanIn + 1));
    const level = 1 + Math.max(...some.map((run) => run.level));
    const merged = writeRun(disk, new Merge({ disk, memory: buffers }, some, unique), output);
    runs.push(...merged.map((run) => ({ ...run, longest, level })));
    spent(some);
  }
  return runs;
}
