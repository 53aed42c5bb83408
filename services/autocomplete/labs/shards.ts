// Where to cut the keys into ranges. The alphabet is not used evenly, and nor are the phrases.
import assert from "node:assert/strict";
import { atLeast, atMost, type Experiment } from "@casebook/platform/lab";
import { cutByWeight, PhraseList, Shards, Trie } from "@casebook/trie";
import { keystrokesOf, madeUpPhrases } from "./phrases.ts";

const SHARDS = 8;
const BUSIEST = "busiest shard's lookups, × fair";

export const shards: Experiment = async ({ quick }) => {
  const [size, lookups] = quick ? [20_000, 10_000] : [1_000_000, 200_000];
  const phrases = madeUpPhrases(size);
  const packed = PhraseList.of(phrases);
  const whole = new Trie(packed);
  const prefixes = keystrokesOf(phrases, lookups, 2);

  const arm = (cuts: number[]) => async () => {
    const cut = Shards.cut(packed, cuts);
    const asked = new Map<Trie, number>();
    let merged = 0;
    for (const prefix of prefixes) {
      const tries = cut.holding(prefix);
      for (const trie of tries) asked.set(trie, (asked.get(trie) ?? 0) + 1);
      if (tries.length > 1) merged++;
    }
    for (const prefix of new Set(prefixes)) assert.deepEqual(cut.top(prefix), whole.top(prefix));
    return {
      [BUSIEST]: Math.max(...asked.values()) / (lookups / SHARDS),
      "largest shard's phrases, × fair": Math.max(...cut.tries.map((trie) => trie.size)) / (size / SHARDS),
      "lookups merged, %": (100 * merged) / lookups,
    };
  };

  const shares = Array.from({ length: SHARDS - 1 }, (_, i) => (i + 1) / SHARDS);
  const before = (letter: string) => phrases.filter(({ key }) => key < letter).length;
  return {
    method: `${size.toLocaleString("en-US")} phrases in ${SHARDS} shards, and ${lookups.toLocaleString("en-US")} keystrokes. Every answer is checked against one trie's.`,
    arms: {
      "by letter": arm(shares.map((share) => before(String.fromCharCode(97 + Math.round(26 * share))))),
      "by number of phrases": arm(shares.map((share) => Math.round(size * share))),
      "by weight": arm(cutByWeight(packed, SHARDS)),
    },
    claims: (median) => [
      atLeast("count", "The busiest shard by letter, times its fair share", median("by letter", BUSIEST), 2),
      atMost("count", "The busiest shard by weight, times its fair share", median("by weight", BUSIEST), 1.5),
    ],
  };
};
