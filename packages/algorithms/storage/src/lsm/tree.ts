// A log-structured merge tree. A commit is one append to the log, and goes into a sorted table in memory. When that is
// full it is written out, in order, and its log is removed. A read looks from the newest data to the oldest.
import { hash64 } from "@casebook/hashing";
import { GroupCommit } from "../commits.ts";
import { Corruption, type Disk, wholeFiles } from "../disk.ts";
import { type Change, type Engine, type Page, pageOf } from "../engine.ts";
import { Log, logName, replay } from "./log.ts";
import { Memtable } from "./memtable.ts";
import { newestOf, Tables } from "./tables.ts";

const DEFAULTS = { memtableBytes: 8 * 2 ** 20, blockBytes: 4096, filterBitsPerKey: 10 };
type Options = typeof DEFAULTS;

export class LsmTree implements Engine {
  readonly #disk: Disk;
  readonly #options: Options;
  readonly #tables: Tables;
  readonly #commits: GroupCommit;
  #log!: Log;
  #memtable = new Memtable();
  /** The memtable before, while it is being written out. */
  #frozen: Memtable | undefined;
  #flushing = Promise.resolve();

  static async open(disk: Disk, options: Partial<Options> = {}): Promise<LsmTree> {
    // After kill -9 the page cache holds names that a power cut could still take back.
    await disk.sync();
    const files = wholeFiles(disk).map(numbersIn);
    const spans = files.flatMap(([first = 0, last]) => (last ? { first, last } : []));
    const tree = new LsmTree(disk, { ...DEFAULTS, ...options }, spans);
    await tree.#recover(files.flatMap(([number = 0, last]) => (last ? [] : number)));
    return tree;
  }

  private constructor(disk: Disk, options: Options, spans: { first: number; last: number }[]) {
    this.#disk = disk;
    this.#options = options;
    this.#commits = new GroupCommit(disk, (changes) => this.#commit(changes));
    this.#tables = new Tables(disk, spans, options, (error) => void this.#commits.end(error));
  }

  get(key: string): string | undefined {
    let value = this.#memtable.get(key);
    if (value === undefined) value = this.#frozen?.get(key);
    if (value !== undefined) return value ?? undefined;
    const hashes = hash64(key);
    for (const table of this.#tables.all) {
      value = table.get(key, hashes);
      if (value !== undefined) return value ?? undefined;
    }
  }

  scan(from: string, to: string, limit?: number): Page {
    const sources = [this.#memtable, this.#frozen, ...this.#tables.all];
    return pageOf(newestOf(sources.map((source) => source?.from(from) ?? [])), to, limit);
  }

  write(changes: Change[]): Promise<void> {
    return this.#commits.write(changes);
  }

  /** Resolves once nothing is being written out or merged. */
  async settled(): Promise<void> {
    await this.#flushing;
    await this.#tables.settled();
  }

  async close(): Promise<void> {
    await this.#commits.end(new Error("The engine is closed"));
    await this.#flushing;
    await this.#tables.close();
    await this.#log.close();
  }

  /** What the logs hold becomes a table, so no log is ever appended to after a torn write. */
  async #recover(logs: number[]): Promise<void> {
    const unflushed = logs.filter((number) => number > this.#tables.lastLog).sort((a, b) => a - b);
    const memtable = new Memtable();
    for (const [i, number] of unflushed.entries()) {
      if (number !== this.#tables.lastLog + 1 + i)
        throw new Corruption(`What came before ${logName(number)} is missing`);
      for (const [key, value] of replay(this.#disk, number)) memtable.set(key, value);
    }
    const last = unflushed.at(-1);
    if (last) await this.#tables.add(last, memtable.from(""), memtable.size);
    for (const number of logs) this.#disk.remove(logName(number));
    this.#log = await Log.begin(this.#disk, this.#tables.lastLog + 1, this.#options.memtableBytes / 16);
  }

  async #commit(changes: Change[]): Promise<void> {
    if (this.#log.bytes >= this.#options.memtableBytes) await this.#rotate();
    await this.#log.append(changes);
    for (const [key, value] of changes) this.#memtable.set(key, value);
  }

  /** Waits for the flush before, so a disk that cannot keep up slows the writers and does not fill memory. */
  async #rotate(): Promise<void> {
    await this.#flushing;
    if (this.#frozen) throw new Error("A memtable could not be written out");
    const [log, memtable] = [this.#log, this.#memtable];
    this.#log = await Log.begin(this.#disk, log.number + 1, this.#options.memtableBytes / 16);
    [this.#frozen, this.#memtable] = [memtable, new Memtable()];
    this.#flushing = this.#flush(log, memtable).catch((error) => void this.#commits.end(error));
  }

  async #flush(log: Log, memtable: Memtable): Promise<void> {
    await log.close();
    await this.#tables.add(log.number, memtable.from(""), memtable.size);
    this.#frozen = undefined;
    this.#disk.remove(logName(log.number));
  }
}

/** A log's number, or the first and last of a table's. */
function numbersIn(name: string): number[] {
  const [, ...numbers] = /^(\d+)\.v1\.log$/.exec(name) ?? /^(\d+)-(\d+)\.v1\.table$/.exec(name) ?? [];
  if (numbers.length === 0) throw new Error(`${name} is another engine's file, or a later version's`);
  return numbers.map(Number);
}
