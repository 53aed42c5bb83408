// Joins cached posts into a page, which equals what JSON.stringify would make of them. Each is copied once, into
// a buffer that is used again: a new one for every page has V8 collect the whole heap three times a second.
import type { Body } from "./bodies.ts";

/** Holds the usual page. A larger one gets a buffer of its own, and Node has a pool for the small. */
const BLOCK_BYTES = 32 * 1024;
const MAX_SPARE_BLOCKS = 128;
const COMMA = 44;

export type Shown = { id: bigint; body: Body; liked: boolean };

const spare: Buffer[] = [];

/** `opening` and `closing` are ASCII. */
export function toJson(opening: string, posts: Shown[], closing: string): Buffer {
  let size = opening.length + closing.length;
  for (const { body } of posts) size += body.json.length + 1;
  const fitsBlock = size > BLOCK_BYTES / 8 && size <= BLOCK_BYTES;
  const bytes = fitsBlock ? (spare.pop() ?? Buffer.allocUnsafeSlow(BLOCK_BYTES)) : Buffer.allocUnsafe(size);

  let end = bytes.write(opening);
  for (const { body, liked } of posts) {
    if (end > opening.length) bytes[end++] = COMMA;
    bytes.set(body.json, end);
    end += body.json.length;
    if (liked) {
      end -= "false}".length;
      end += bytes.write("true}", end);
    }
  }
  return bytes.subarray(0, end + bytes.write(closing, end));
}

/** Call it at most once for a result of `toJson`, when nothing will read that again. */
export function recycle({ buffer }: Buffer): void {
  if (buffer.byteLength === BLOCK_BYTES && spare.length < MAX_SPARE_BLOCKS) spare.push(Buffer.from(buffer));
}
