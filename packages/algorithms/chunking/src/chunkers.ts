// Where a block ends. By size, one inserted byte moves every later cut. By content, a cut falls wherever the last
// 32 bytes have a rare hash, so the cuts move with the bytes, and an edit changes only the blocks that it touches.
import { hash32 } from "@casebook/hashing";

export interface Chunker {
  maxBytes: number;
  /** The length of the first block. `bytes` holds at least `maxBytes`, or all that is left. */
  cut(bytes: Uint8Array): number;
}

export const fixedSize = (blockBytes: number): Chunker => ({
  maxBytes: blockBytes,
  cut: (bytes) => Math.min(blockBytes, bytes.length),
});

/** Each byte shifts the hash left by one, so after this many a byte has left it. */
export const WINDOW = 32;
/** A random number for each byte. Stored blocks were cut with these, so a test pins them. */
export const GEAR = Int32Array.from({ length: 256 }, (_, byte) => hash32(`gear ${byte}`));

/** Blocks are from half to four times the average. Half of all bytes are thus never looked at. */
export function contentDefined(averageBytes: number): Chunker {
  if (!(averageBytes >= 2 * WINDOW)) throw new RangeError(`Blocks must average at least ${2 * WINDOW} bytes`);
  const minBytes = averageBytes >>> 1;
  const maxBytes = 4 * averageBytes;
  // One hash in `minBytes` is below this, which makes the other half of the average.
  const rare = Math.floor(2 ** 32 / minBytes);
  return {
    maxBytes,
    cut: (bytes) =>
      bytes.length <= minBytes ? bytes.length : seek(bytes, minBytes, Math.min(maxBytes, bytes.length), rare),
  };
}

/**
 * The first place after `from` where the hash of the window is below `rare`, or else `to`. This is most of the time
 * that cutting takes, so it strides four bytes at a time, and goes byte by byte only through the stride with the cut.
 */
function seek(bytes: Uint8Array, from: number, to: number, rare: number): number {
  const gear = GEAR;
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let hash = 0;
  let at = from - WINDOW;
  while (at < from) hash = ((hash << 1) + (gear[bytes[at++] ?? 0] ?? 0)) | 0;
  for (; at + 4 <= to; at += 4) {
    const word = words.getInt32(at, true);
    const first = ((hash << 1) + (gear[word & 255] ?? 0)) | 0;
    const second = ((first << 1) + (gear[(word >>> 8) & 255] ?? 0)) | 0;
    const third = ((second << 1) + (gear[(word >>> 16) & 255] ?? 0)) | 0;
    const fourth = ((third << 1) + (gear[word >>> 24] ?? 0)) | 0;
    if (first >>> 0 < rare || second >>> 0 < rare || third >>> 0 < rare || fourth >>> 0 < rare) break;
    hash = fourth;
  }
  while (at < to) {
    hash = ((hash << 1) + (gear[bytes[at++] ?? 0] ?? 0)) | 0;
    if (hash >>> 0 < rare) break;
  }
  return at;
}
