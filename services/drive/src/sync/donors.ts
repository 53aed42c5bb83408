// Files on this disk that may hold blocks of a download: the one that it replaces, a copy, or one just deleted.
// They are only hints. A donor may have changed or gone, so what is read from it counts only if its hash is right.
import { closeSync, readSync } from "node:fs";
import type { BlockList } from "@casebook/chunking";
import { MAX_BLOCK_BYTES } from "../api.ts";
import { blockOf, type Filled } from "../content.ts";
import { openToRead } from "./read.ts";
import { codeOf } from "./report.ts";

interface Place {
  file: string;
  offset: number;
  size: number;
}

const buffer = Buffer.allocUnsafe(MAX_BLOCK_BYTES);

/** A hash's first 48 bits, which take a fraction of its memory. */
const keyOf = (hash: string) => Number.parseInt(hash.slice(0, 12), 16);

export class Donors {
  readonly #places = new Map<number, Place>();
  readonly #others: Donors | undefined;

  constructor(others?: Donors) {
    this.#others = others;
  }

  add(file: string, list: BlockList | undefined): void {
    let offset = 0;
    for (const { hash, size } of list ?? []) {
      this.#places.set(keyOf(hash), { file, offset, size });
      offset += size;
    }
  }

  /** Those of the blocks that can be had. Each lies in one buffer: use it before asking for the next. */
  *read(hashes: string[]): Generator<Filled> {
    for (const hash of hashes) {
      const place = this.#find(keyOf(hash));
      const block = place && readAt(place);
      if (block?.hash === hash) yield block;
    }
  }

  #find(key: number): Place | undefined {
    return this.#places.get(key) ?? (this.#others ? this.#others.#find(key) : undefined);
  }
}

function readAt({ file, offset, size }: Place): Filled | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openToRead(file);
    return blockOf(buffer.subarray(0, readSync(descriptor, buffer, 0, size, offset)));
  } catch (error) {
    if (!codeOf(error)) throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
