// `reduce` for partitions of bare words: keys of four bytes, such as IPv4 addresses, that each count as one. With no
// lengths to check and no bytes to copy, it is five times as fast. It splits what does not fit in the same way.
import { avalanche } from "@casebook/hashing";
import { cut, type Workspace } from "./disk.ts";
import { type Partitions, splitInto } from "./partitions.ts";
import { BUFFER_BYTES, type Run, RunReader, removeRuns } from "./runs.ts";
import { wordsOf } from "./spans.ts";

/** For each slot: itself, and half of a word and a count. */
const SLOT_BYTES = 4 + (4 + 8) / 2;

/** Each word is in exactly one table, with its whole count. Returns the most times that any was read. */
export function countWords(
  workspace: Workspace,
  runs: Run[],
  seed: number,
  onTable: (words: Int32Array, counts: Float64Array) => void,
): number {
  const { disk, memory } = workspace;
  const [input, rest] = cut(memory, Math.min(BUFFER_BYTES, memory.length / 8));
  const [output, room] = cut(rest, memory.length / 8);
  const total = runs.reduce((sum, { bytes }) => sum + bytes / 4, 0);
  const table = new WordTable(room, total, avalanche(seed + 1));

  let left: Partitions | undefined;
  const overflow = (word: number) => {
    left ??= splitInto({ disk, memory: output });
    left.addWord(avalanche(word ^ ~seed), word);
  };
  for (const reader = new RunReader(disk, runs, input); reader.takeAll(4); ) table.addAll(reader, overflow);
  onTable(table.words.subarray(0, table.size), table.counts.subarray(0, table.size));

  let deeper = 0;
  for (const some of left?.finish() ?? []) {
    if (some.length > 0) deeper = Math.max(deeper, countWords(workspace, some, table.seed, onTable));
    removeRuns(disk, some);
  }
  return 1 + deeper;
}

class WordTable {
  readonly words: Int32Array;
  readonly counts: Float64Array;
  readonly seed: number;
  size = 0;
  /** Each is 0, or one more than an index of `words`. At most half are in use. */
  readonly #slots: Int32Array;

  constructor(memory: Uint8Array, mostWords: number, seed: number) {
    const slots =
      2 **
      Math.min(Math.floor(Math.log2(memory.length / SLOT_BYTES)), Math.ceil(Math.log2(2 * mostWords + 4)));
    this.counts = new Float64Array(memory.buffer, memory.byteOffset, slots / 2);
    const rest = wordsOf(memory.subarray(this.counts.byteLength));
    this.words = rest.subarray(0, slots / 2);
    this.#slots = rest.subarray(slots / 2, slots / 2 + slots).fill(0);
    this.seed = seed;
  }

  addAll({ view, start, end }: RunReader, overflow: (word: number) => void): void {
    const { words, counts } = this;
    const seed = this.seed | 0;
    const slots = this.#slots;
    const mask = slots.length - 1;
    let size = this.size;
    for (let at = start; at < end; at += 4) {
      const word = view.getInt32(at);
      // Whether a word is new cannot be predicted, so it is written as if it were, and nothing branches on that.
      words[size] = word;
      counts[size] = 0;
      let slot = avalanche(word ^ seed);
      let entry = 0;
      let isNew = 0;
      do {
        slot = (slot + 1) & mask;
        const held = (slots[slot] ?? 0) - 1;
        isNew = held >> 31;
        entry = (held & ~isNew) | (size & isNew);
      } while (words[entry] !== word);
      if (size - isNew === words.length) overflow(word);
      else {
        slots[slot] = entry + 1;
        counts[entry] = (counts[entry] ?? 0) + 1;
        size -= isNew;
      }
    }
    this.size = size;
  }
}
