// Writes a new file and syncs it. Bulk that no one is about to read can go past the page cache, where it would push
// out what is being read, and where finding pages for it can cost ten times the processor time of the write itself.
import { constants } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import type { Content } from "./store.ts";

/** A direct write's place, length and memory must all be aligned. */
const ALIGNMENT = 4096;
const SLOT_BYTES = 2 ** 19;
const SLOTS = 8;

// The only memory that JavaScript can get on a page boundary. Its pages are 64 KiB.
declare const WebAssembly: { Memory: new (size: { initial: number }) => { buffer: ArrayBuffer } };
let freeSlots: Uint8Array[] | undefined;

function newSlots(): Uint8Array[] {
  const { buffer } = new WebAssembly.Memory({ initial: (SLOTS * SLOT_BYTES) / 2 ** 16 });
  return Array.from({ length: SLOTS }, (_, i) => new Uint8Array(buffer, i * SLOT_BYTES, SLOT_BYTES));
}

/** How a file system says that it has no direct writes. */
function unlessUnsupported(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "EINVAL") throw error;
}

/** Returns how many of the bytes it wrote, which may be none. */
async function writeDirectly(direct: FileHandle, bytes: Uint8Array, position: number): Promise<number> {
  if (bytes.length < SLOT_BYTES || position % ALIGNMENT) return 0;
  freeSlots ??= newSlots();
  const slot = freeSlots.pop();
  if (!slot) return 0;
  try {
    slot.set(bytes.subarray(0, SLOT_BYTES));
    return (await direct.write(slot, 0, SLOT_BYTES, position).catch(unlessUnsupported))?.bytesWritten ?? 0;
  } finally {
    freeSlots.push(slot);
  }
}

/** Returns the size. */
export async function writeDurably(path: string, content: Content, uncached: boolean): Promise<number> {
  const file = await open(path, "wx", 0o600);
  let direct: FileHandle | undefined;
  let size = 0;
  try {
    for await (const part of content) {
      if (uncached && constants.O_DIRECT && size === 0 && part.length >= SLOT_BYTES)
        direct = await open(path, constants.O_WRONLY | constants.O_DIRECT).catch(unlessUnsupported);
      for (let rest = part; rest.length > 0; ) {
        const written =
          (direct && (await writeDirectly(direct, rest, size))) ||
          (await file.write(rest, 0, rest.length, size)).bytesWritten;
        rest = rest.subarray(written);
        size += written;
      }
    }
    await file.sync();
    return size;
  } finally {
    await Promise.all([file.close(), direct?.close()]);
  }
}
