// How everything is laid out on disk: as blocks, each with a checksum that also covers its position, so that one which
// was written to the wrong place is caught too.
//
//   block    checksum of the rest of the header (4) · length (4) · checksum of the body (4) · body
//   changes  for each: key length (2) · value length (4), or all ones for a deletion · key · value
import { crc32 } from "node:zlib";
import { Corruption, type File } from "./disk.ts";
import type { Change } from "./engine.ts";

export const BLOCK_HEADER = 12;
const CHANGE_HEADER = 6;
const DELETED = 0xffff_ffff;

/** Mixes three numbers well enough to tell a header from anything else. */
const headerSum = (length: number, bodySum: number, position: number) =>
  (Math.imul(length + 1, 0x9e3779b1) ^ Math.imul(position | 0, 0x85ebca6b) ^ bodySum) >>> 0;

/** Fills in the header, for which `block` begins with room. */
function seal(block: Buffer, position: number): Buffer {
  const [length, bodySum] = [block.length - BLOCK_HEADER, crc32(block.subarray(BLOCK_HEADER))];
  block.writeUInt32LE(headerSum(length, bodySum, position), 0);
  block.writeUInt32LE(length, 4);
  block.writeUInt32LE(bodySum, 8);
  return block;
}

export const blockOfBytes = (body: Uint8Array, position: number) =>
  seal(Buffer.concat([Buffer.alloc(BLOCK_HEADER), body]), position);

export const bytesOf = ([key, value]: Change) =>
  CHANGE_HEADER + Buffer.byteLength(key) + Buffer.byteLength(value ?? "");

/** Saves measuring each string before it is written: UTF-8 takes at most three bytes for one of its units. */
let workspace = Buffer.allocUnsafeSlow(2 ** 16);

/** The block is valid until the next call. */
export function blockOfChanges(changes: Change[], position: number): Buffer {
  let room = BLOCK_HEADER;
  for (const [key, value] of changes) room += CHANGE_HEADER + 3 * (key.length + (value?.length ?? 0));
  const block = room <= workspace.length ? workspace : Buffer.allocUnsafeSlow(room);
  if (room < 2 ** 20) workspace = block;

  let at = BLOCK_HEADER;
  for (const [key, value] of changes) {
    const keyBytes = block.write(key, at + CHANGE_HEADER);
    const valueBytes = value === null ? 0 : block.write(value, at + CHANGE_HEADER + keyBytes);
    block.writeUInt16LE(keyBytes, at);
    block.writeUInt32LE(value === null ? DELETED : valueBytes, at + 2);
    at += CHANGE_HEADER + keyBytes + valueBytes;
  }
  return seal(block.subarray(0, at), position);
}

/** The body of the block that begins at `at` in `bytes`, and at `position` in its file, if it is intact. */
export function bodyAt(bytes: Buffer, at: number, position: number): Buffer | undefined {
  if (at + BLOCK_HEADER > bytes.length) return undefined;
  const [length, bodySum] = [bytes.readUInt32LE(at + 4), bytes.readUInt32LE(at + 8)];
  if (bytes.readUInt32LE(at) !== headerSum(length, bodySum, position)) return undefined;
  const body = bytes.subarray(at + BLOCK_HEADER, at + BLOCK_HEADER + length);
  return body.length === length && crc32(body) === bodySum ? body : undefined;
}

const landing = Buffer.allocUnsafeSlow(2 ** 16);

/** Reads a block that lies within these `length` bytes. Its body is valid until the next call. */
export function readBlock(file: File, name: string, position: number, length: number): Buffer {
  const into = length <= landing.length ? landing : Buffer.allocUnsafeSlow(length);
  const read = position < 0 ? 0 : file.read(into, length, position);
  const body = bodyAt(into, 0, position);
  if (!body || BLOCK_HEADER + body.length > read)
    throw new Corruption(`${name} is damaged at byte ${position}`);
  return body;
}

export function changesIn(body: Buffer): Change[] {
  const changes: Change[] = [];
  for (let at = 0; at < body.length; ) {
    const valueAt = at + CHANGE_HEADER + body.readUInt16LE(at);
    const valueBytes = body.readUInt32LE(at + 2);
    const key = body.toString("utf8", at + CHANGE_HEADER, valueAt);
    at = valueBytes === DELETED ? valueAt : valueAt + valueBytes;
    changes.push([key, valueBytes === DELETED ? null : body.toString("utf8", valueAt, at)]);
  }
  return changes;
}

const wanted = Buffer.allocUnsafeSlow(2 ** 12);

/** Looks for one key among `changesIn(body)`, without making strings of the others. */
export function findIn(body: Buffer, key: string): string | null | undefined {
  const wantedBytes = wanted.write(key);
  for (let at = 0; at < body.length; ) {
    const keyAt = at + CHANGE_HEADER;
    const valueAt = keyAt + body.readUInt16LE(at);
    const valueBytes = body.readUInt32LE(at + 2);
    at = valueBytes === DELETED ? valueAt : valueAt + valueBytes;
    if (valueAt - keyAt !== wantedBytes) continue;
    // From the end, because neighbours share their beginnings.
    let left = wantedBytes;
    while (left > 0 && body[keyAt + left - 1] === wanted[left - 1]) left--;
    if (left === 0) return valueBytes === DELETED ? null : body.toString("utf8", valueAt, at);
  }
}
