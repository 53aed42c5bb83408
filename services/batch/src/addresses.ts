// An IPv4 address as four bytes. Only the one spelling that prints back the same is taken, and each number is stored
// as its rank among the others as text, so four bytes are equal, and in order, exactly when the keys are.

const DOT = 46;
/** "0", "1", "10", "100", … A dot comes before every digit, so this is also their order within an address. */
const TEXTS = Array.from({ length: 256 }, (_, number) => String(number)).sort();
/** Each text and a dot, as a little-endian word. */
const WORDS = Int32Array.from(TEXTS, (text) => Buffer.from(`${text}.\0\0`).readInt32LE());

/** Multiplying by an odd number loses nothing, and this one gives each of those words its own first 12 bits. */
const SPREAD = 0x2f49b4fd | 0;
const NONE = 256;
/** By those 12 bits: the other 20, and the rank. */
const RANKS = new Int32Array(2 ** 12).fill(NONE);
for (const [rank, word] of WORDS.entries())
  RANKS[Math.imul(word, SPREAD) >>> 20] = (Math.imul(word, SPREAD) << 12) | rank;

/** Has bits above the lowest eight unless the word is one of `WORDS`. */
function rankOf(word: number): number {
  const spread = Math.imul(word, SPREAD);
  return (RANKS[spread >>> 20] ?? NONE) ^ (spread << 12);
}

/** The last address that was parsed. */
export const parsed = new Int32Array(1);

/**
 * It never branches on a number's length, which a processor cannot predict: each number is cut from one word and
 * looked up. Four bytes must be readable after `end`.
 */
export function parseAddress(view: DataView, start: number, end: number): boolean {
  if (end - start < 7 || end - start > 15) return false;
  let address = 0;
  let all = 0;
  let at = start;
  for (let part = 0; part < 3; part++) {
    const word = view.getInt32(at, true);
    // A digit has this bit and a dot has not.
    const stops = (~word & 0x101010) | 0x10000000;
    const unused = Math.clz32(stops & (0 - stops)) - 3;
    const rank = rankOf(word & (-1 >>> unused));
    all |= rank;
    address = (address << 8) | rank;
    at += 4 - (unused >> 3);
  }
  if (end - at < 1 || end - at > 3) return false;
  const bits = (end - at) << 3;
  const rank = rankOf((view.getInt32(at, true) & ~(-1 << bits)) | (DOT << bits));
  parsed[0] = (address << 8) | rank;
  return (all | rank) >>> 8 === 0;
}

/** Needs room for 16 bytes. Returns where the text ends. */
export function writeAddress(address: number, view: DataView, at: number): number {
  for (let shift = 24; shift >= 0; shift -= 8) {
    const word = WORDS[(address >>> shift) & 255] ?? 0;
    view.setInt32(at, word, true);
    at += 4 - (Math.clz32(word) >> 3);
  }
  return at - 1;
}
