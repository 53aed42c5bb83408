// The tables of an LSM tree, newest first, and their compaction. Neighbours of similar size are merged into one, so a
// key is rewritten about once for each time the data doubles. The old tables go only once the new one is durable.
import { mergeSorted } from "@casebook/heap";
import { Corruption, type Disk } from "../disk.ts";
import { byKey, type Change } from "../engine.ts";
import { type Span, Table, type TableFormat, tableName } from "./table.ts";

const WORTH_MERGING = 4;
/** A table joins a merge if it is no larger than this many times all the newer ones in it. */
const SIZE_RATIO = 1.25;
/** With this many, writes wait for compaction. */
const MAX_TABLES = 24;

/** The newest change to each key. The sources are each sorted, and given newest first. */
export function* newestOf(sources: Iterable<Change>[]): Generator<Change> {
  let lastKey: string | undefined;
  for (const change of mergeSorted(sources, byKey)) {
    if (change[0] !== lastKey) yield change;
    lastKey = change[0];
  }
}

type Format = TableFormat & { memtableBytes: number };

export class Tables {
  all: Table[] = [];
  readonly #disk: Disk;
  readonly #format: Format;
  readonly #onFailure: (error: unknown) => void;
  /** The merge that each busy table is in. */
  readonly #merges = new Map<Table, Promise<void>>();
  #isEnding = false;

  constructor(disk: Disk, spans: Span[], format: Format, onFailure: (error: unknown) => void) {
    this.#disk = disk;
    this.#format = format;
    this.#onFailure = onFailure;
    for (const span of spans.toSorted((a, b) => a.first - b.first || b.last - a.last)) {
      // A crash came between a merge and the removal of what went into it.
      if (span.last <= this.lastLog) disk.remove(tableName(span));
      else if (span.first === this.lastLog + 1) this.all.unshift(new Table(disk, span));
      else throw new Corruption(`The table before ${tableName(span)} is missing`);
    }
  }

  /** Every log up to this one is in a table. */
  get lastLog(): number {
    return this.all[0]?.span.last ?? 0;
  }

  /** Adds what the logs after `lastLog`, up to `last`, have left in memory. */
  async add(last: number, sorted: Iterable<Change>, keys: number): Promise<void> {
    const table = await Table.write(
      this.#disk,
      { first: this.lastLog + 1, last },
      sorted,
      keys,
      this.#format,
    );
    this.all = [table, ...this.all];
    this.#compact();
    while (this.all.length >= MAX_TABLES && this.#merges.size > 0) await Promise.race(this.#merges.values());
  }

  /** Resolves once no merge is under way or due. */
  async settled(): Promise<void> {
    while (this.#merges.size > 0) await Promise.all(this.#merges.values());
  }

  /** Merges under way are given up. */
  async close(): Promise<void> {
    this.#isEnding = true;
    await this.settled();
    for (const table of this.all) table.close();
  }

  #compact(): void {
    // A restart leaves a table of any size, and all those below a full memtable count alike.
    const smallest = this.#format.memtableBytes;
    for (let newest = 0; newest < this.all.length && !this.#isEnding; newest++) {
      const run: Table[] = [];
      let bytes = 0;
      for (const table of this.all.slice(newest)) {
        if (this.#merges.has(table) || (bytes > 0 && table.bytes > SIZE_RATIO * Math.max(bytes, smallest)))
          break;
        run.push(table);
        bytes += table.bytes;
      }
      if (run.length < WORTH_MERGING) continue;
      const merge = this.#merge(run)
        .catch((error) => {
          if (!this.#isEnding) this.#onFailure(error);
          this.#isEnding = true;
        })
        .then(() => {
          for (const table of run) this.#merges.delete(table);
          this.#compact();
        });
      for (const table of run) this.#merges.set(table, merge);
    }
  }

  async #merge(run: Table[]): Promise<void> {
    const span = { first: run.at(-1)?.span.first ?? 0, last: run[0]?.span.last ?? 0 };
    const keys = run.reduce((sum, table) => sum + table.keys, 0);
    const merged = await Table.write(this.#disk, span, this.#survivors(run, span), keys, this.#format);
    this.all = this.all.flatMap((table) => (table === run[0] ? merged : run.includes(table) ? [] : table));
    for (const table of run) {
      table.close();
      this.#disk.remove(tableName(table.span));
    }
  }

  /** A deletion must be kept for as long as an older table may hold the key. */
  *#survivors(run: Table[], { first }: Span): Generator<Change> {
    for (const change of newestOf(run.map((table) => table.from("")))) {
      if (this.#isEnding) throw new Error("The merge was given up");
      if (change[1] !== null || first > 1) yield change;
    }
  }
}
