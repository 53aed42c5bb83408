// From a block of whole lines to their keys. A key is a span of the block: nothing is decoded, and nothing allocated.

const [TAB, CR, SPACE, QUOTE] = [9, 13, 32, 34];

export interface Format {
  /** From 1. Without it, the key is the whole line. */
  field?: number;
  /** A byte. Without it, fields are parted by runs of spaces and tabs. */
  separator?: number;
  /** How many lines to pass over at the start of each file. */
  skip: number;
  /** Whether a line that is empty, or all blanks, is a key. */
  keepsEmpty: boolean;
  /** Whether to warn of blanks at the ends of lines, which make keys differ where no one can see it. */
  mindsBlanks?: boolean;
  maxLineBytes: number;
}

/** The key and the eight bytes before it may be overwritten, and eight more can be read after it. */
export type Visit = (view: DataView, start: number, end: number) => void;

/** What is wrong with a line, as words that can follow its number. */
export class BadLine extends Error {}

export interface Tally {
  lines: number;
  /** Lines that are not empty and have the field, those that lack it, and those that have more than one field. */
  keyed: number;
  short: number;
  wide: number;
  /** Whole lines that end in a blank. */
  padded: number;
  /** What is wrong with the last of the lines. */
  problem?: string;
}

export const noTally = (): Tally => ({ lines: 0, keyed: 0, short: 0, wide: 0, padded: 0 });

/** Looks at four bytes at once. The lowest bit that is set is the top bit of the first LF. */
function lineFeedsIn(word: number): number {
  const zeroed = word ^ 0x0a0a0a0a;
  return (zeroed - 0x01010101) & ~zeroed & ~0x7f7f7f7f;
}

function endOfLine(view: DataView, at: number): number {
  for (; ; at += 8) {
    const first = lineFeedsIn(view.getInt32(at, true));
    const second = lineFeedsIn(view.getInt32(at + 4, true));
    if ((first | second) === 0) continue;
    const found = first || second;
    return at + (first ? 0 : 4) + ((31 - Math.clz32(found & (0 - found))) >> 3);
  }
}

/** The block ends with LF. */
export function eachKey(view: DataView, from: number, to: number, format: Format, visit: Visit): Tally {
  const { field, separator, keepsEmpty, maxLineBytes } = format;
  const tally = noTally();
  try {
    for (let start = from, next = from; start < to; start = next) {
      let end = endOfLine(view, start);
      next = end + 1;
      tally.lines++;
      // Nearly every line ends in something that can be seen, and needs no second look.
      const isPlain = end > start && view.getUint8(end - 1) > SPACE;
      if (!isPlain && end > start && view.getUint8(end - 1) === CR) end--;
      if (end - start > maxLineBytes) throw tooLong(maxLineBytes);
      if (!isPlain) {
        let last = end;
        while (last > start && isBlank(view.getUint8(last - 1))) last--;
        if (last === start && !keepsEmpty) continue;
        if (last < end && field === undefined) tally.padded++;
      }
      if (field === undefined) visit(view, start, end);
      else if (separator === undefined) visitWord(view, start, end, field, tally, visit);
      else if (end > start) visitCell(view, start, end, field, separator, tally, visit);
    }
  } catch (error) {
    if (!(error instanceof BadLine)) throw error;
    tally.problem = error.message;
  }
  return tally;
}

const tooLong = (limit: number) =>
  new BadLine(
    `is over the limit of ${limit} bytes${limit < 2 ** 20 ? ", which is 1 MiB with --memory 128M or more, outside a cluster" : ""}`,
  );

const isBlank = (byte: number) => byte === SPACE || byte === TAB;

function visitWord(view: DataView, at: number, end: number, field: number, tally: Tally, visit: Visit): void {
  for (let number = 1; ; number++) {
    while (at < end && isBlank(view.getUint8(at))) at++;
    if (at === end) {
      if (number > 1) tally.short++;
      return;
    }
    const start = at;
    while (at < end && !isBlank(view.getUint8(at))) at++;
    if (number < field) continue;
    tally.keyed++;
    if (number > 1 || at < end) tally.wide++;
    visit(view, start, at);
    return;
  }
}

/** Unless the separator is a tab, a cell may be in quotes, as in CSV. Its text is then moved over them. */
function visitCell(
  view: DataView,
  at: number,
  end: number,
  field: number,
  separator: number,
  tally: Tally,
  visit: Visit,
): void {
  let number = 0;
  // Every cell is looked at, since a later one may run on into the next line.
  for (; at <= end; at++) {
    const start = at;
    let to = at;
    let isQuoted = separator !== TAB && at < end && view.getUint8(at) === QUOTE;
    for (at += Number(isQuoted); at < end; at++) {
      const byte = view.getUint8(at);
      if (byte === separator && !isQuoted) break;
      if (byte === QUOTE && isQuoted) {
        isQuoted = view.getUint8(at + 1) === QUOTE;
        if (!isQuoted) continue;
        at++;
      }
      view.setUint8(to++, byte);
    }
    if (isQuoted) throw new BadLine("opens a quote and does not close it: a field cannot span lines");
    if (++number === field && to > start) visit(view, start, to);
  }
  if (number < field) tally.short++;
  else tally.keyed++;
  if (number > 1) tally.wide++;
}
