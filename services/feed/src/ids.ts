// A sorted set of IDs in 8 bytes each. IDs pass 2^53, so they are bigints or bytes, and never numbers: nor
// can they be the scores of a Redis sorted set, which are numbers too.
import { type SQL, sql } from "drizzle-orm";
import { z } from "zod";

export const ID_BYTES = 8;

/** The newest `count` IDs strictly between two others. */
export interface Slice {
  before: bigint;
  after: bigint;
  count: number;
}

export const EVERYTHING: Slice = { before: 2n ** 63n - 1n, after: 0n, count: Number.POSITIVE_INFINITY };

export class Ids {
  readonly #ascending: BigUint64Array;

  private constructor(ids: BigUint64Array) {
    this.#ascending = ids.sort();
  }

  static of(ids: bigint[]): Ids {
    return new Ids(BigUint64Array.from(ids));
  }

  /** The bytes are big-endian, as Postgres writes them, and in any order. They may repeat an ID. */
  static unpack(bytes: Buffer): Ids {
    const ids = new BigUint64Array(bytes.length / ID_BYTES);
    Buffer.from(ids.buffer).fill(bytes).swap64();
    return new Ids(ids);
  }

  pack(): Buffer {
    return Buffer.from(this.#ascending.slice().buffer).swap64();
  }

  toJSON(): string {
    return this.pack().toString("base64");
  }

  get size(): number {
    return this.#ascending.length;
  }

  has(id: bigint): boolean {
    return this.#ascending[this.#countBelow(id)] === id;
  }

  /** Highest first, and each once. */
  newest({ before, after, count }: Slice = EVERYTHING): bigint[] {
    const found: bigint[] = [];
    let last = before;
    for (let at = this.#countBelow(before) - 1; at >= 0 && found.length < count; at--) {
      const id = this.#ascending[at] ?? 0n;
      if (id <= after) break;
      if (id !== last) found.push(id);
      last = id;
    }
    return found;
  }

  /** For the answer to "the newest `limit`": the ID above which none is missing. */
  floorOf(limit: number): bigint {
    return this.size < limit ? 0n : (this.#ascending[0] ?? 1n) - 1n;
  }

  #countBelow(id: bigint): number {
    let low = 0;
    for (let high = this.size; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((this.#ascending[middle] ?? 0n) < id) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** The newest part of a longer list. It holds every ID above its floor, and promises nothing below. */
export interface Run {
  ids: Ids;
  floor: bigint;
}

/** Turns a query for one column of IDs into one value, for `packedIds` to parse. */
export const packed = (query: SQL) =>
  sql<string>`(select coalesce(encode(string_agg(int8send(id), ''), 'base64'), '') from (${query}) as ids (id))`;

export const packedIds = z.string().transform((base64) => Ids.unpack(Buffer.from(base64, "base64")));
