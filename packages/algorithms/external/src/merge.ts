// The k-way merge: the first records of the sorted runs compete to be next. Every run needs a buffer, so when there are more
// runs than buffers, some are first merged into longer ones, which costs another pass over those.
import { cut, type Workspace } from "./disk.ts";
import { type Cursor, LENGTH_BYTES, type Run, RunReader, removeRuns, writeRun } from "./runs.ts";
import { viewOf } from "./spans.ts";
import { Tournament } from "./tournament.ts";

/** With less for each run, a disk would spend its time seeking. */
const MIN_BUFFER_BYTES = 64 * 1024;

export interface SortedRun extends Run {
  /** The length of its longest record, or more. */
  longest: number;
  /** How many times its records have been written. */
  level: number;
}

/** Reads runs as one. */
export class Merge implements Cursor {
  view: DataView;
  start = 0;
  end = 0;
  readonly #tournament: Tournament;
  readonly #unique: boolean;

  /** There must be few enough runs for the memory: see `fewEnough`. */
  constructor({ disk, memory }: Workspace, runs: SortedRun[], unique = false) {
    const share = memory.length / (runs.length + 1);
    let [buffer, free] = cut(memory, share);
    this.view = viewOf(buffer);
    const readers = runs.map((run) => {
      [buffer, free] = cut(free, share);
      return new RunReader(disk, [run], buffer);
    });
    this.#tournament = new Tournament(readers, this.view);
    this.#unique = unique;
  }

  next(): boolean {
    let run = this.#tournament.next();
    while (run && this.#unique && this.#tournament.isRepeat) run = this.#tournament.next();
    if (!run) return false;
    this.view = run.view;
    this.start = run.start;
    this.end = run.end;
    return true;
  }
}

/**
 * Merges runs until one `Merge` can read all that are left, or until there are no more than `most`. Runs that have been
 * merged are removed, but those that were given only with `consumes`.
 */
export function fewEnough(
  { disk, memory }: Workspace,
  given: SortedRun[],
  { unique = false, consumes = false, most = Number.POSITIVE_INFINITY } = {},
): SortedRun[] {
  const longest = given.reduce((length, run) => Math.max(length, run.longest), 0);
  const least = Math.max(LENGTH_BYTES + longest + 8, Math.min(MIN_BUFFER_BYTES, memory.length / 8));
  const fanIn = Math.floor(memory.length / least) - 2;
  if (fanIn < 2) throw new RangeError(`Records of ${longest} bytes need more memory to merge`);
  const [output, buffers] = cut(memory, least);

  const kept = new Set(consumes ? [] : given);
  const runs = given.toSorted((a, b) => a.bytes - b.bytes);
  for (const wanted = Math.min(most, fanIn); runs.length > wanted; ) {
    // No more are merged early than have to be, and the shortest go first.
    const some = runs.splice(
      0,
      runs.length > fanIn ? Math.min(fanIn, runs.length - fanIn + 1) : runs.length - wanted + 1,
    );
    const level = 1 + Math.max(...some.map((run) => run.level));
    const merged = writeRun(disk, new Merge({ disk, memory: buffers }, some, unique), output);
    runs.push(...merged.map((run) => ({ ...run, longest, level })));
    removeRuns(
      disk,
      some.filter((run) => !kept.has(run)),
    );
  }
  return runs;
}
