// Hash partitioning. Equal keys have equal hashes and so land in the same file, which can then be dealt with alone.
import { hashBytes } from "@casebook/hashing";
import { cut, type Workspace } from "./disk.ts";
import { BUFFER_BYTES, type Run, RunWriter } from "./runs.ts";
import type { KeyTable } from "./table.ts";

const MIN_SPLIT_BUFFER_BYTES = 8192;
/** A combiner starts afresh once this many tablefuls of keys have passed it by. */
const PATIENCE = 16;

/** By the high bits, since a table goes by the low ones. `count` is a power of two. */
export const partitionOf = (hash: number, count: number) => (hash >>> 1) >>> Math.clz32(count);

export class Partitions {
  readonly #writers: RunWriter[] = [];

  /** The memory is shared out as a buffer for each. */
  constructor({ disk, memory }: Workspace, count: number) {
    // Buffers that start a power of two apart would all compete for the same few lines of the processor's cache.
    const share = Math.min(memory.length / count, BUFFER_BYTES + 64);
    for (let free = memory; this.#writers.length < count; ) {
      const [buffer, rest] = cut(free, share > 4096 ? (share - 128) | 64 : share);
      this.#writers.push(new RunWriter(disk, buffer));
      free = rest;
    }
  }

  add(hash: number, view: DataView, start: number, end: number, count?: number): void {
    this.#writers[partitionOf(hash, this.#writers.length)]?.add(view, start, end, count);
  }

  /** For partitions of bare words: keys of four bytes, with no length and no count. */
  addWord(hash: number, word: number): void {
    const writer = this.#writers[partitionOf(hash, this.#writers.length)];
    writer?.view.setInt32(writer.reserve(4), word);
  }

  /** What each partition holds. */
  finish(): Run[][] {
    return this.#writers.map((writer) => writer.finish());
  }
}

/** For what is left of a partition that was too large. */
export const splitInto = (workspace: Workspace) =>
  new Partitions(
    workspace,
    [32, 16, 8].find((ways) => workspace.memory.length / ways >= MIN_SPLIT_BUFFER_BYTES) ?? 4,
  );

/**
 * Counts keys on their way into partitions. A full table keeps what it has, which is likely to include the frequent
 * keys, and lets the others pass. Now and then it starts afresh, in case other keys have become frequent.
 */
export class Combiner {
  readonly #table: KeyTable;
  readonly #partitions: Partitions;
  readonly #seed: number;
  #passed = 0;
  /** How many entries it has written. */
  written = 0;

  constructor(table: KeyTable, partitions: Partitions, seed: number) {
    this.#table = table;
    this.#partitions = partitions;
    this.#seed = seed;
  }

  add(view: DataView, start: number, end: number): void {
    const hash = hashBytes(view, start, end, this.#seed);
    if (this.#table.add(view, start, end, hash, 1)) return;
    this.#partitions.add(hash, view, start, end, 1);
    this.written++;
    if (++this.#passed > PATIENCE * this.#table.size) this.#flush();
  }

  finish(): Run[][] {
    this.#flush();
    return this.#partitions.finish();
  }

  #flush(): void {
    const table = this.#table;
    for (const entry of table)
      this.#partitions.add(table.hashOf(entry), table.view, entry, table.endOf(entry));
    this.written += table.size;
    this.#passed = 0;
    table.clear();
  }
}

/** Puts together what several writers have made of the same partitions. */
export const gather = <Kind extends Run>(outputs: Kind[][][]): Kind[][] =>
  (outputs[0] ?? []).map((_, partition) => outputs.flatMap((output) => output[partition] ?? []));
