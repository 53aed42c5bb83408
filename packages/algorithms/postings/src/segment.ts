// A segment as bytes: the posting lists, then the tables below as they lie in memory, each padded to eight bytes, and
// last the format's version and the sizes of all these. Opening one is only a matter of pointing at its parts.
import { Buffer } from "node:buffer";
import { MAX_GAIN } from "./bm25.ts";

/** It reads as another number on a machine of the other byte order, which therefore refuses the bytes too. */
const FORMAT = 1;
const WORD = 8;

/**
 * A list is cut into blocks of this many postings. A block holds the gap to each one's document and its tally, and then
 * all their positions, which only a phrase reads.
 */
export const BLOCK = 64;
/** A block's highest gain is stored in a byte, as a number of these, rounded up. */
export const GAIN_STEP = MAX_GAIN / 255;

const PARTS = [
  "lists",
  "ids",
  "lengths",
  "terms",
  "termEnds",
  "holders",
  "firstBlocks",
  "blockStarts",
  "lastPlaces",
  "bestGains",
] as const;
type Part = (typeof PARTS)[number];

const padding = (bytes: number) => -bytes & (WORD - 1);

/** All that follows the lists, which have been written already. */
export function* ending(listBytes: number, tables: Record<Exclude<Part, "lists">, { bytes: Uint8Array }>) {
  const sizes = [];
  for (const part of PARTS) {
    const size = part === "lists" ? listBytes : tables[part].bytes.length;
    if (part !== "lists") yield tables[part].bytes;
    yield new Uint8Array(padding(size));
    sizes.push(size);
  }
  yield new Uint8Array(Float64Array.of(FORMAT, ...sizes).buffer);
}

export class Segment {
  readonly lists: Uint8Array;
  /** For each document, by its place. IDs rise. */
  readonly ids: Float64Array;
  readonly lengths: Uint32Array;
  readonly totalLength: number;
  /** For each term, in the order of their bytes: how many documents hold it, and where its list starts. */
  readonly holders: Uint32Array;
  readonly firstBlocks: Uint32Array;
  /** For each block. With these, a search passes over a block without reading it. */
  readonly blockStarts: Uint32Array;
  readonly lastPlaces: Uint32Array;
  readonly bestGains: Uint8Array;
  readonly #terms: Buffer;
  readonly #termEnds: Uint32Array;

  /** Bytes that are cut short or of another format are refused. Finding other damage is a checksum's job. */
  constructor(buffer: ArrayBuffer) {
    const footerAt = buffer.byteLength - WORD * (PARTS.length + 1);
    const footer = footerAt >= 0 && footerAt % WORD === 0 ? [...new Float64Array(buffer, footerAt)] : [];
    const offsetOf = (index: number) =>
      footer.slice(0, index).reduce((sum, size) => sum + size + padding(size), 0);
    if (footer.shift() !== FORMAT || offsetOf(PARTS.length) !== footerAt)
      throw new RangeError(`These bytes are not a segment of format ${FORMAT}`);

    type Kind<T> = { new (of: ArrayBuffer, at: number, length: number): T; BYTES_PER_ELEMENT: number };
    function read<T>(part: Part, Kind: Kind<T>): T {
      const index = PARTS.indexOf(part);
      return new Kind(buffer, offsetOf(index), (footer[index] ?? 0) / Kind.BYTES_PER_ELEMENT);
    }
    this.lists = read("lists", Uint8Array);
    this.ids = read("ids", Float64Array);
    this.lengths = read("lengths", Uint32Array);
    this.totalLength = this.lengths.reduce((sum, length) => sum + length, 0);
    this.holders = read("holders", Uint32Array);
    this.firstBlocks = read("firstBlocks", Uint32Array);
    this.blockStarts = read("blockStarts", Uint32Array);
    this.lastPlaces = read("lastPlaces", Uint32Array);
    this.bestGains = read("bestGains", Uint8Array);
    const terms = read("terms", Uint8Array);
    this.#terms = Buffer.from(buffer, terms.byteOffset, terms.length);
    this.#termEnds = read("termEnds", Uint32Array);
  }

  get size(): number {
    return this.ids.length;
  }

  /** The term's number, by binary search of the dictionary. */
  find(term: string): number | undefined {
    const key = Buffer.from(term);
    for (let low = 0, high = this.#termEnds.length; low < high; ) {
      const middle = (low + high) >>> 1;
      const order = key.compare(this.#terms, this.#termEnds[middle - 1] ?? 0, this.#termEnds[middle]);
      if (order === 0) return middle;
      if (order > 0) low = middle + 1;
      else high = middle;
    }
  }
}
