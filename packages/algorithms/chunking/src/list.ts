// A file as the list of its blocks, packed: for each a 32-byte hash, then its size in 4 bytes, big-endian.
// A gigabyte is some 20,000 blocks, which as objects would take five times the memory.
import { Buffer } from "node:buffer";

export const HASH_BYTES = 32;
export const ENTRY_BYTES = HASH_BYTES + 4;

export interface Block {
  /** In hexadecimal. */
  hash: string;
  size: number;
}

export class BlockList {
  readonly packed: Buffer;
  readonly length: number;

  constructor(packed: Buffer = Buffer.alloc(0)) {
    if (packed.length % ENTRY_BYTES) throw new RangeError("A list of blocks ends within an entry");
    this.packed = packed;
    this.length = packed.length / ENTRY_BYTES;
  }

  /** The size of the file. */
  get size(): number {
    let size = 0;
    for (let index = 0; index < this.length; index++) size += this.sizeAt(index);
    return size;
  }

  at(index: number): Block {
    const start = index * ENTRY_BYTES;
    return { hash: this.packed.toString("hex", start, start + HASH_BYTES), size: this.sizeAt(index) };
  }

  sizeAt(index: number): number {
    return this.packed.readUInt32BE(index * ENTRY_BYTES + HASH_BYTES);
  }

  slice(from: number, to = this.length): BlockList {
    return new BlockList(this.packed.subarray(from * ENTRY_BYTES, to * ENTRY_BYTES));
  }

  /** Returns the way to find where in this list a hash is, or -1. Very rarely it misses one that is there. */
  index(): (hash: string) => number {
    // Keyed by the first 48 bits, as a number: a fraction of the memory that whole hashes would take.
    const places = new Map<number, number>();
    for (let index = this.length - 1; index >= 0; index--)
      places.set(this.packed.readUIntBE(index * ENTRY_BYTES, 6), index);
    return (hash) => {
      const index = places.get(Number.parseInt(hash.slice(0, 12), 16));
      return index !== undefined && this.at(index).hash === hash ? index : -1;
    };
  }

  *[Symbol.iterator](): Generator<Block> {
    for (let index = 0; index < this.length; index++) yield this.at(index);
  }
}

export class ListBuilder {
  #packed = Buffer.allocUnsafe(ENTRY_BYTES);
  #end = 0;

  get list(): BlockList {
    return new BlockList(this.#packed.subarray(0, this.#end));
  }

  add({ hash, size }: Block): this {
    if (this.#end === this.#packed.length) this.#packed = Buffer.concat([this.#packed], 2 * this.#end);
    this.#packed.write(hash, this.#end, HASH_BYTES, "hex");
    this.#end = this.#packed.writeUInt32BE(size, this.#end + HASH_BYTES);
    return this;
  }
}
