// Lookups in one process, against two libraries' tries. Neither ranks, so each is given a heap to pick the best ten
// of what it finds. MiniSearch is its radix tree alone, which is smaller and faster at this than its full-text index.
import assert from "node:assert/strict";
import { keystrokesOf, madeUp, madeUpPhrases } from "@casebook/autocomplete/labs";
import { firstOf } from "@casebook/heap";
import { atLeast, atMost, type Experiment, megabytesHeldBy } from "@casebook/platform/lab";
import { cutByWeight, PhraseList, type Phrases, Shards, TOP } from "@casebook/trie";
import SearchableMap from "minisearch/SearchableMap";
import { TrieMap } from "mnemonist";

type Entry = [text: string, score: number];
type Find = (prefix: string) => Entry[];

const PEERS = ["MiniSearch", "mnemonist"];
const best = (entries: Iterable<Entry>) =>
  firstOf(entries, TOP, (a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));

export const lookups: Experiment = async ({ quick }) => {
  const [size, shared, own] = quick ? [5000, 50, 5000] : [1_000_000, 400, 400_000];
  const phrases = madeUpPhrases(size);
  const prefixes = keystrokesOf(phrases, own, 1);
  const expected = prefixes
    .slice(0, shared)
    .map((prefix) =>
      best(phrases.filter(({ key }) => key.startsWith(prefix)).map(({ key, score }) => [key, score])),
    );

  async function arm(count: number, build: () => Find) {
    const [find, megabytes] = await megabytesHeldBy(build);
    return async () => {
      const times = new Float64Array(count);
      for (let i = 0; i < count; i++) {
        const began = performance.now();
        const found = find(prefixes[i] ?? "");
        times[i] = 1000 * (performance.now() - began);
        if (i < shared) assert.deepEqual(found, expected[i]);
      }
      return {
        "lookups/s": (1e6 * count) / times.reduce((sum, time) => sum + time),
        "median µs": times.sort()[count >> 1] ?? Number.NaN,
        "p99 µs": times[Math.floor(0.99 * count)] ?? Number.NaN,
        MB: megabytes,
      };
    };
  }

  return {
    method: `${size.toLocaleString("en-US")} made-up phrases, typed letter by letter. The peers get the first ${shared} keystrokes, whose answers are checked by brute force; Casebook goes on to ${own.toLocaleString("en-US")}, so that they are not all in the processor's cache.`,
    arms: {
      Casebook: await arm(own, () => {
        const shards = asServed(PhraseList.of(phrases));
        return (prefix) => shards.top(prefix).map(({ text, score }) => [text, score]);
      }),
      MiniSearch: await arm(shared, () => {
        const tree = new SearchableMap<number>();
        for (const { text, count } of madeUp(size)) tree.set(text, count);
        return (prefix) => best(tree.atPrefix(prefix).entries());
      }),
      mnemonist: await arm(shared, () => {
        const trie = new TrieMap<string, number>();
        for (const { text, count } of madeUp(size)) trie.set(text, count);
        return (prefix) => best(trie.find(prefix));
      }),
    },
    claims(median) {
      const [faster = ""] = PEERS.toSorted((a, b) => median(b, "lookups/s") - median(a, "lookups/s"));
      const over = (metric: string) => median("Casebook", metric) / median(faster, metric);
      return [
        atLeast("timing", `Times the faster peer, ${faster}`, over("lookups/s"), 10),
        atMost("timing", "Share of its memory", over("MB"), 0.25),
      ];
    },
  };
};

/** Four shards in one buffer, as a server holds them. */
function asServed(packed: Phrases): Shards {
  const bytes = Buffer.concat(Shards.cut(packed, cutByWeight(packed, 4)).toBytes());
  return Shards.fromBytes(new Uint8Array(bytes).buffer);
}
