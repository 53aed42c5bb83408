// A record is passed as a span: a view, a start and an end. An array or a string for each one would cost more than
// all the work that is done on it. These loops go four bytes at a time, and on short records beat a call into Node.

export const viewOf = (bytes: Uint8Array) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

export const bytesOf = (view: DataView, start: number, end: number) =>
  new Uint8Array(view.buffer, view.byteOffset + start, end - start);

export const wordsOf = (bytes: Uint8Array) =>
  new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >>> 2);

// biome-ignore lint/complexity/useMathMinMax: in these loops V8 takes Math.min through floating point
export const lesser = (a: number, b: number) => (a < b ? a : b);

/** The two must not overlap. */
export function copy(from: DataView, start: number, end: number, to: DataView, at: number): void {
  if (end - start < 4) {
    while (start < end) to.setUint8(at++, from.getUint8(start++));
    return;
  }
  const shift = at - start;
  const last = end - 4;
  for (let i = start; i < last; i += 4) to.setInt32(i + shift, from.getInt32(i, true), true);
  to.setInt32(last + shift, from.getInt32(last, true), true);
}

/** How many of the first `length` bytes are the same. */
export function matching(a: DataView, aStart: number, b: DataView, bStart: number, length: number): number {
  let same = 0;
  for (; same + 4 <= length; same += 4) {
    const difference = a.getInt32(aStart + same) ^ b.getInt32(bStart + same);
    if (difference !== 0) return same + (Math.clz32(difference) >> 3);
  }
  while (same < length && a.getUint8(aStart + same) === b.getUint8(bStart + same)) same++;
  return same;
}

/** Byte order, as `Buffer.compare` has it: negative when `a` comes first. */
export function compare(
  a: DataView,
  aStart: number,
  aEnd: number,
  b: DataView,
  bStart: number,
  bEnd: number,
): number {
  const length = lesser(aEnd - aStart, bEnd - bStart);
  const same = matching(a, aStart, b, bStart, length);
  return same < length
    ? a.getUint8(aStart + same) - b.getUint8(bStart + same)
    : aEnd - aStart - (bEnd - bStart);
}
