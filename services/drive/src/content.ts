// How bytes become blocks, and how blocks travel. The server and the sync client must agree on all of it.
import { hash } from "node:crypto";
import {
  type Block,
  type BlockList,
  contentDefined,
  ENTRY_BYTES,
  fixedSize,
  HASH_BYTES,
  ListBuilder,
  Splitter,
} from "@casebook/chunking";
import { Problem } from "@casebook/platform/api";
import { type Chunking, MAX_BLOCK_BYTES } from "./api.ts";

export interface Filled extends Block {
  bytes: Uint8Array;
}

export const sha256 = (bytes: Uint8Array) => hash("sha256", bytes);

export const blockOf = (bytes: Uint8Array): Filled => ({ hash: sha256(bytes), size: bytes.length, bytes });

/** Stands for a file's content, and costs no second pass over its bytes. */
export const hashOfList = (list: BlockList) => sha256(list.packed);

export const splitterFor = ({ method, blockBytes }: Chunking) =>
  new Splitter(method === "fixed" ? fixedSize(blockBytes) : contentDefined(blockBytes));

/** A frame is a block's entry in a list, and then its bytes. Returns where it ends. */
export function writeFrame(target: Buffer, at: number, { hash, size, bytes }: Filled): number {
  target.write(hash, at, "hex");
  target.set(bytes, target.writeUInt32BE(size, at + HASH_BYTES));
  return at + ENTRY_BYTES + size;
}

/** The same, in two parts. */
export const frameOf = (block: Filled) => [new ListBuilder().add(block).list.packed, block.bytes];

/** Yields only blocks that match their hashes. Each lies in one buffer: use or copy it before asking for the next. */
export async function* readFrames(source: AsyncIterable<Buffer>): AsyncGenerator<Filled> {
  let frame = Buffer.allocUnsafe(2 ** 16);
  let [held, wanted] = [0, ENTRY_BYTES];
  for await (const chunk of source) {
    for (let at = 0; at < chunk.length; ) {
      const copied = chunk.copy(frame, held, at, at + wanted - held);
      at += copied;
      held += copied;
      if (held < wanted) break;
      if (wanted === ENTRY_BYTES) {
        const size = frame.readUInt32BE(HASH_BYTES);
        if (size < 1 || size > MAX_BLOCK_BYTES)
          throw new Problem(400, `A block must be from 1 to ${MAX_BLOCK_BYTES} bytes.`);
        wanted += size;
        if (wanted > frame.length) frame = Buffer.concat([frame], Math.max(wanted, 2 * frame.length));
        continue;
      }
      const block = blockOf(frame.subarray(ENTRY_BYTES, wanted));
      const claimed = frame.toString("hex", 0, HASH_BYTES);
      if (block.hash !== claimed) throw new Problem(400, `The block sent as ${claimed} has another hash.`);
      yield block;
      [held, wanted] = [0, ENTRY_BYTES];
    }
  }
  if (held > 0) throw new Problem(400, "The body ends within a block.");
}
