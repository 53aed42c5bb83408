// Reads a file as blocks, in fixed memory. The result counts only if the file was the same after the read as before
// it, so a file that is being written is never taken half old and half new.
import { closeSync, constants, fstatSync, openSync, readSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep, setImmediate as yieldTurn } from "node:timers/promises";
import { type BlockList, ListBuilder } from "@casebook/chunking";
import type { Chunking } from "../api.ts";
import { blockOf, type Filled, hashOfList, splitterFor } from "../content.ts";
import { type Found, stampOf } from "./scan.ts";

const READ_BYTES = 2 ** 19;
/** How often a file system's clock ticks: with the kernel's, or, where times are whole seconds, every other one. */
const [FINE_TICK_MS, COARSE_TICK_MS] = [20, 2000];

export interface Content {
  list: BlockList;
  hash: string;
  stamp: string;
  modifiedAt: Date;
}

/** Neither follows a symbolic link nor waits at a pipe, should one have taken the file's place. */
export const openToRead = (file: string) =>
  openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);

/** For one file at a time. */
export function fileReader(root: string, chunking: Chunking) {
  const splitter = splitterFor(chunking);
  const buffer = Buffer.allocUnsafe(READ_BYTES);
  let sinceTurn = 0;

  /** Undefined if the file changed meanwhile. `take` must be done with a block's bytes when it resolves. */
  return async (
    found: Found,
    take?: (block: Filled) => Promise<void> | void,
  ): Promise<Content | undefined> => {
    const file = join(root, found.path);
    const descriptor = openToRead(file);
    try {
      const before = fstatSync(descriptor);
      const stamp = stampOf(before);
      if (!before.isFile()) return undefined;
      // If this is not the file that the scan found, a folder above it may have become a link since.
      if (stamp !== found.stamp && realpathSync.native(file) !== file) return undefined;
      // A second write within the same tick would leave the stamp as it is. Once the tick is over, none can.
      const tickMs = before.ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS;
      const ageMs = Math.abs(Date.now() - before.ctimeMs);
      if (ageMs < tickMs) await sleep(tickMs - ageMs);

      const builder = new ListBuilder();
      for (let left = before.size, read = -1; read !== 0; left -= read) {
        read = left > 0 ? readSync(descriptor, buffer, 0, Math.min(left, READ_BYTES), null) : 0;
        for (const bytes of read > 0 ? splitter.push(buffer.subarray(0, read)) : splitter.end()) {
          const block = blockOf(bytes);
          builder.add(block);
          await take?.(block);
        }
        // These reads block, and the requests in flight move only between turns.
        sinceTurn += read;
        if (sinceTurn >= READ_BYTES) sinceTurn = await yieldTurn(0);
      }

      const { list } = builder;
      if (stampOf(fstatSync(descriptor)) !== stamp || list.size !== before.size) return undefined;
      return { list, hash: hashOfList(list), stamp, modifiedAt: before.mtime };
    } finally {
      for (const _ of splitter.end()); // What a failure left in it.
      closeSync(descriptor);
    }
  };
}
