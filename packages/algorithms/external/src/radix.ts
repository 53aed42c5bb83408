// Sorts records in memory without comparing them. Four bytes of each are copied beside its address, these pairs are
// sorted by counting, and only those that tie go on to their next four. Comparing would fetch each record from main
// memory some twenty times, and read the start that it shares with the others every time.
import { LENGTH_BYTES } from "./runs.ts";
import { compare, lesser, matching } from "./spans.ts";

/** Fewer pairs than this are not worth clearing the counts for. */
const FEW = 48;
/** And so few are compared whole. */
const VERY_FEW = 4;
const ALL = -1;
const counts = new Int32Array(4 * 256);

/**
 * `pairs` holds a spare word and then a record's start, for each record; its length is just before that start.
 * `spare` is as long as `pairs`.
 */
export function sortRecords(view: DataView, pairs: Int32Array, spare: Int32Array): void {
  sortFrom(view, pairs, spare, 0, pairs.length, 0);
}

const lengthAt = (view: DataView, start: number) => view.getInt32(start - LENGTH_BYTES, true);

/** The records from `low` to `high` all begin with the same `depth` bytes. */
function sortFrom(
  view: DataView,
  pairs: Int32Array,
  spare: Int32Array,
  low: number,
  high: number,
  depth: number,
) {
  while (high - low > 2 * VERY_FEW) {
    if (!loadKeys(view, pairs, low, high, depth)) {
      const shared = sharedBytes(view, pairs, low, high, depth);
      if (shared === ALL) return;
      depth += shared;
      if (shared > 0) loadKeys(view, pairs, low, high, depth);
    }
    sortPairs(pairs, spare, low, high);
    depth += 4;

    // The largest tie is left to this loop, so that the stack stays shallow whatever the records are.
    let nextLow = 0;
    let nextHigh = 0;
    for (let from = low, to = low; from < high; from = to) {
      const key = pairs[from] ?? 0;
      do to += 2;
      while (to < high && pairs[to] === key);
      if (to - from > 2 && (key & 255) === 0) from = settleEnded(view, pairs, spare, from, to, depth);
      if (to - from <= 2) continue;
      if (to - from <= nextHigh - nextLow) sortFrom(view, pairs, spare, from, to, depth);
      else {
        sortFrom(view, pairs, spare, nextLow, nextHigh, depth);
        nextLow = from;
        nextHigh = to;
      }
    }
    low = nextLow;
    high = nextHigh;
  }
  for (let i = low + 3; i < high; i += 2) {
    const b = pairs[i] ?? 0;
    let at = i;
    for (; at > low + 1; at -= 2) {
      const a = pairs[at - 2] ?? 0;
      if (compare(view, a + depth, a + lengthAt(view, a), view, b + depth, b + lengthAt(view, b)) <= 0) break;
      pairs[at] = a;
    }
    pairs[at] = b;
  }
}

/** A key is padded with zeros where its record ends. Returns whether any two keys differ. */
function loadKeys(view: DataView, pairs: Int32Array, low: number, high: number, depth: number): boolean {
  let all = -1;
  let any = 0;
  for (let i = low; i < high; i += 2) {
    const start = pairs[i + 1] ?? 0;
    const left = lengthAt(view, start) - depth;
    const word = view.getInt32(start + depth);
    const key = left >= 4 ? word : word & ~(-1 >>> (8 * left));
    pairs[i] = key;
    all &= key;
    any |= key;
  }
  return all !== any;
}

/** How many more bytes they all share, or `ALL` if they are the same record. */
function sharedBytes(view: DataView, pairs: Int32Array, low: number, high: number, depth: number): number {
  const first = pairs[low + 1] ?? 0;
  let shared = lengthAt(view, first) - depth;
  let longest = shared;
  for (let i = low + 2; i < high; i += 2) {
    const start = pairs[i + 1] ?? 0;
    const left = lengthAt(view, start) - depth;
    shared = matching(view, first + depth, view, start + depth, lesser(shared, left));
    if (left > longest) longest = left;
  }
  return shared === longest ? ALL : shared;
}

/** Padding ties with real zeros. Records that have ended go first, by length. Returns where the others begin. */
function settleEnded(
  view: DataView,
  pairs: Int32Array,
  spare: Int32Array,
  low: number,
  high: number,
  depth: number,
) {
  let ended = 0;
  for (let i = low; i < high; i += 2) {
    const length = lengthAt(view, pairs[i + 1] ?? 0);
    pairs[i] = lesser(length, depth);
    if (length < depth) ended += 2;
  }
  sortPairs(pairs, spare, low, high);
  return low + ended;
}

/** By their keys, as unsigned numbers: a byte at a time from the lowest, passing over bytes that are all the same. */
function sortPairs(pairs: Int32Array, spare: Int32Array, low: number, high: number): void {
  if (high - low < 2 * FEW) {
    insertPairs(pairs, low, high);
    return;
  }
  counts.fill(0);
  for (let i = low; i < high; i += 2) {
    const key = pairs[i] ?? 0;
    for (let byte = 0; byte < 4; byte++) {
      const bucket = (byte << 8) | ((key >> (byte << 3)) & 255);
      counts[bucket] = (counts[bucket] ?? 0) + 2;
    }
  }
  let from = pairs;
  let to = spare;
  for (let shift = 0, base = 0; shift < 32; shift += 8, base += 256) {
    if (counts[base | (((from[low] ?? 0) >> shift) & 255)] === high - low) continue;
    for (let bucket = base, at = low; bucket < base + 256; bucket++) {
      const count = counts[bucket] ?? 0;
      counts[bucket] = at;
      at += count;
    }
    for (let i = low; i < high; i += 2) {
      const key = from[i] ?? 0;
      const bucket = base | ((key >> shift) & 255);
      const at = counts[bucket] ?? 0;
      counts[bucket] = at + 2;
      to[at] = key;
      to[at + 1] = from[i + 1] ?? 0;
    }
    to = from;
    from = from === pairs ? spare : pairs;
  }
  if (from === spare) for (let i = low; i < high; i++) pairs[i] = spare[i] ?? 0;
}

function insertPairs(pairs: Int32Array, low: number, high: number): void {
  for (let i = low + 2; i < high; i += 2) {
    const key = pairs[i] ?? 0;
    const start = pairs[i + 1] ?? 0;
    let at = i;
    for (; at > low && (pairs[at - 2] ?? 0) >>> 0 > key >>> 0; at -= 2) {
      pairs[at] = pairs[at - 2] ?? 0;
      pairs[at + 1] = pairs[at - 1] ?? 0;
    }
    pairs[at] = key;
    pairs[at + 1] = start;
  }
}
