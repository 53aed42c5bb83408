// Tries over neighbouring ranges of keys. Most prefixes fall within one; the answers to one that spans several are
// merged, and are the same as one trie would give, wherever the cuts are.
import { byCodePoint } from "@casebook/text";
import { decode, encode } from "./format.ts";
import { type Phrase, type Phrases, phraseAt, slice } from "./phrases.ts";
import { byRank, type Filter, TOP, Trie } from "./trie.ts";

/**
 * Where to cut so that each shard gets as near as can be an equal share of the weight that is left. A phrase weighs the
 * lookups that it brings: its score, for each of its letters.
 */
export function cutByWeight({ scores, keyLengths }: Phrases, shards: number): number[] {
  const weightOf = (phrase: number) => (scores[phrase] ?? 0) * (keyLengths[phrase] ?? 0);
  const cuts: number[] = [];
  let left = scores.reduce((sum, _, phrase) => sum + weightOf(phrase), 0);
  let taken = 0;
  for (let phrase = 0; phrase < scores.length && cuts.length < shards - 1; phrase++) {
    const weight = weightOf(phrase);
    if (taken > 0 && taken + weight / 2 > left / (shards - cuts.length)) {
      cuts.push(phrase);
      left -= taken;
      taken = 0;
    }
    taken += weight;
  }
  return cuts;
}

export class Shards {
  readonly tries: readonly Trie[];
  readonly #ranges: { trie: Trie; first: string; last: string }[];

  constructor(tries: Trie[] = []) {
    this.tries = tries.filter((trie) => trie.size > 0);
    this.#ranges = this.tries.map((trie) => ({
      trie,
      first: phraseAt(trie.phrases, 0).key,
      last: phraseAt(trie.phrases, trie.size - 1).key,
    }));
  }

  /** `cuts` are the numbers of the phrases at which a new shard begins, in order. */
  static cut(phrases: Phrases, cuts: number[]): Shards {
    const ends = [...cuts, phrases.scores.length];
    return new Shards(ends.map((end, shard) => new Trie(slice(phrases, ends[shard - 1] ?? 0, end))));
  }

  /** The arrays are views of `buffer`: nothing is parsed or copied. */
  static fromBytes(buffer: ArrayBuffer): Shards {
    return new Shards(decode(buffer));
  }

  /** In pieces, to be written one after another. */
  toBytes(): Uint8Array[] {
    return encode(this.tries);
  }

  get size(): number {
    return this.tries.reduce((sum, trie) => sum + trie.size, 0);
  }

  /** The shards that may hold keys with this prefix. */
  holding(prefix: string): Trie[] {
    const tries: Trie[] = [];
    for (const { trie, first, last } of this.#ranges) {
      if (byCodePoint(last, prefix) < 0) continue;
      if (byCodePoint(first, prefix) > 0 && !first.startsWith(prefix)) break;
      tries.push(trie);
    }
    return tries;
  }

  top(prefix: string, isAllowed?: Filter): Phrase[] {
    const lists = this.holding(prefix).map((trie) => trie.top(prefix, isAllowed));
    return lists.length > 1 ? lists.flat().sort(byRank).slice(0, TOP) : (lists[0] ?? []);
  }
}
