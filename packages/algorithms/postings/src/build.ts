// Builds a segment of any size in a fixed amount of memory, but for its tables: documents are inverted a batch at a
// time, the batches' records are sorted on disk, and the lists are written out as the sorted records stream past.
import { Buffer } from "node:buffer";
import { Sorter, type Workspace } from "@casebook/external";
import { gain } from "./bm25.ts";
import { Inverter, openRecord } from "./inverter.ts";
import { Column, Reader, Writer } from "./packing.ts";
import { BLOCK, ending, GAIN_STEP } from "./segment.ts";
import type { Analyzer } from "./terms.ts";

const PIECE_BYTES = 2 ** 20;
const MAX_LIST_BYTES = 2 ** 31;

export interface Document {
  id: number;
  title: string;
  text: string;
}

/**
 * Documents come in the order of their IDs. The segment leaves in pieces, each of which must be used before the next is
 * asked for. The workspace's memory must be eight times as long as any document.
 */
export async function* buildSegment(
  batches: Iterable<Iterable<Document>> | AsyncIterable<Iterable<Document>>,
  analyze: Analyzer,
  workspace: Workspace,
): AsyncGenerator<Uint8Array> {
  const [ids, lengths] = [new Column(Float64Array), new Column(Uint32Array)];
  const sorter = new Sorter(workspace);
  const inverter = new Inverter(analyze);
  const flush = () => inverter.flush((record) => sorter.add(record));
  for await (const documents of batches) {
    for (const { id, title, text } of documents) {
      lengths.push(inverter.add(ids.length, title, text));
      ids.push(id);
      // An entry costs the inverter about 32 bytes, so it takes as much memory again as the sort.
      if (32 * inverter.size >= workspace.memory.length) flush();
    }
  }
  flush();

  const lists = new Lists(lengths.values.subarray(0, lengths.length));
  for (const record of sorter.sorted()) {
    lists.add(record);
    if (lists.piece.length >= PIECE_BYTES) yield lists.takePiece();
  }
  lists.endTerm();
  yield lists.takePiece();
  yield* ending(lists.written, { ...lists.tables, ids, lengths });
}

/** Cuts sorted records into blocks, and keeps the dictionary. */
class Lists {
  readonly tables = {
    terms: new Writer(),
    termEnds: new Column(Uint32Array),
    holders: new Column(Uint32Array),
    firstBlocks: new Column(Uint32Array),
    blockStarts: new Column(Uint32Array),
    lastPlaces: new Column(Uint32Array),
    bestGains: new Column(Uint8Array),
  };
  readonly piece = new Writer();
  written = 0;
  readonly #lengths: Uint32Array;
  readonly #averageLength: number;
  readonly #positions = new Writer();
  #term: Uint8Array = new Uint8Array();
  #holders = 0;
  #last = 0;
  #best = 0;
  readonly #postings = new Writer();

  constructor(lengths: Uint32Array) {
    this.#lengths = lengths;
    this.#averageLength = lengths.reduce((sum, length) => sum + length, 0) / lengths.length;
  }

  add(record: Uint8Array): void {
    let { term, place, postingsAt } = openRecord(record);
    if (Buffer.compare(term, this.#term) !== 0) this.#beginTerm(term);
    for (const reader = new Reader(record, postingsAt); reader.at < record.length; ) {
      place += reader.number();
      const tally = reader.number();
      this.#postings.number(place - this.#last);
      this.#postings.number(tally);
      for (let left = tally >>> 1; left > 0; left--) this.#positions.number(reader.number());
      this.#last = place;
      this.#best = Math.max(this.#best, gain(tally, (this.#lengths[place] ?? 0) / this.#averageLength));
      if (++this.#holders % BLOCK === 0) this.#endBlock();
    }
  }

  endTerm(): void {
    if (this.#holders % BLOCK > 0) this.#endBlock();
    if (this.#holders > 0) this.tables.holders.push(this.#holders);
    this.#holders = this.#last = 0;
  }

  takePiece(): Uint8Array {
    const { bytes } = this.piece;
    this.written += bytes.length;
    this.piece.length = 0;
    if (this.written >= MAX_LIST_BYTES) throw new RangeError("A segment's lists must be under 2 GiB");
    return bytes;
  }

  #beginTerm(term: Uint8Array): void {
    this.endTerm();
    const { terms, termEnds, firstBlocks, blockStarts } = this.tables;
    terms.append(term);
    termEnds.push(terms.length);
    firstBlocks.push(blockStarts.length);
    this.#term = terms.bytes.subarray(-term.length);
  }

  #endBlock(): void {
    const { blockStarts, lastPlaces, bestGains } = this.tables;
    blockStarts.push(this.written + this.piece.length);
    lastPlaces.push(this.#last);
    bestGains.push(Math.ceil(this.#best / GAIN_STEP));
    this.piece.append(this.#postings.bytes);
    this.piece.append(this.#positions.bytes);
    this.#postings.length = this.#positions.length = this.#best = 0;
  }
}
