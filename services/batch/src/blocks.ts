// A block is whole lines in a slot of memory, after a header that says where they are. Whoever works on it writes its
// tally into the header, so the reader can number every line without looking at any.
import { viewOf, wordsOf } from "@casebook/external";
import type { Read } from "./input.ts";
import { eachKey, type Format, type Tally, type Visit } from "./lines.ts";

const [START, END, LINES, KEYED, SHORT, WIDE, PADDED, PROBLEM_BYTES] = [0, 1, 2, 3, 4, 5, 6, 7];
const PROBLEM = 32;
const HEADER_BYTES = 512;
/** For a line's ending, and for the loops that read a word past it. */
const SLACK_BYTES = 24;
/** Unless a line is longer, a block takes a quarter of its slot: little enough to stay in the processor's cache. */
const READS_PER_SLOT = 4;
const LF = 10;

export const slotBytesFor = (maxLineBytes: number) => HEADER_BYTES + maxLineBytes + SLACK_BYTES;

const bufferOf = (slot: Uint8Array) => Buffer.from(slot.buffer, slot.byteOffset, slot.length);

export class Blocks {
  bytesRead = 0;
  readonly #read: Read;
  /** The start of a line, which still lies after the end of the block before. */
  #rest: Buffer = Buffer.alloc(0);
  #toSkip: number;

  constructor(read: Read, skip: number) {
    this.#read = read;
    this.#toSkip = skip;
  }

  /** Returns false if the block is the last. It may be empty. */
  async fill(slot: Uint8Array): Promise<boolean> {
    const text = bufferOf(slot).subarray(HEADER_BYTES, -SLACK_BYTES / 2);
    const readBytes = Math.ceil(text.length / READS_PER_SLOT);
    let held = this.#rest.copy(text);
    let [end, count] = [0, 1];
    while (end === 0 && count > 0 && held < text.length - 1) {
      count = await this.#read(text.subarray(held, Math.min(held + readBytes, text.length - 1)));
      const last = text.subarray(held, held + count).lastIndexOf(LF);
      if (last >= 0) end = held + last + 1;
      held += count;
      this.bytesRead += count;
    }
    // This line has no ending, or is too long, which will be noticed.
    if (end === 0 && held > 0) end = held = text.writeUInt8(LF, held);
    this.#rest = text.subarray(end, held);

    let [start, skipped] = [0, 0];
    for (; skipped < this.#toSkip && start < end; skipped++) start = text.indexOf(LF, start) + 1;
    // A line that has filled the slot is not passed over, or its rest would count as the next.
    if (end === text.length) start = skipped = 0;
    this.#toSkip -= skipped;
    wordsOf(slot).set([HEADER_BYTES + start, HEADER_BYTES + end, skipped]);
    return count > 0;
  }
}

/** Tells whoever takes the slot that no more blocks will come. */
export const markLast = (slot: Uint8Array) => wordsOf(slot).set([0, 0]);

/** Returns false if the slot was marked as the last. */
export function workOn(slot: Uint8Array, format: Format, visit: Visit): boolean {
  const header = wordsOf(slot);
  const [start = 0, end = 0, skipped = 0] = [header[START], header[END], header[LINES]];
  if (end === 0) return false;
  const {
    lines,
    keyed,
    short,
    wide,
    padded,
    problem = "",
  } = eachKey(viewOf(slot), start, end, format, visit);
  const problemBytes = problem ? bufferOf(slot).write(problem, PROBLEM, HEADER_BYTES - PROBLEM) : 0;
  header.set([skipped + lines, keyed, short, wide, padded, problemBytes], LINES);
  return true;
}

export function addTally(total: Tally, slot: Uint8Array): void {
  const header = wordsOf(slot);
  total.lines += header[LINES] ?? 0;
  total.keyed += header[KEYED] ?? 0;
  total.short += header[SHORT] ?? 0;
  total.wide += header[WIDE] ?? 0;
  total.padded += header[PADDED] ?? 0;
  total.problem = bufferOf(slot).toString("utf8", PROBLEM, PROBLEM + (header[PROBLEM_BYTES] ?? 0));
}
