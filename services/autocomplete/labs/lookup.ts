// Three ways to find the best ten under a prefix. The first two must look at every phrase under it, so the first
// letter, which everyone types, is their worst case.
import assert from "node:assert/strict";
import { firstOf } from "@casebook/heap";
import { atLeast, atMost, type Experiment, type Metrics, scratchDatabase } from "@casebook/platform/lab";
import { PhraseList, phraseAt, TOP, Trie } from "@casebook/trie";
import { madeUpPhrases } from "./phrases.ts";

const LENGTHS = [1, 2, 4, 8];
const READ = "phrases read at 1";

export const lookup: Experiment = async (setup) => {
  const [size, samples] = setup.quick ? [20_000, 10] : [1_000_000, 50];
  const phrases = madeUpPhrases(size);
  const trie = new Trie(PhraseList.of(phrases));

  const pool = (await scratchDatabase(setup)).db.$client;
  await pool.query('create table phrases (key text collate "C", score float8)');
  await pool.query("insert into phrases select unnest($1::text[]), unnest($2::float8[])", [
    phrases.map(({ key }) => key),
    phrases.map(({ score }) => score),
  ]);
  await pool.query("create index on phrases (key) include (score)");
  await pool.query("vacuum analyze phrases");

  let read = 0;
  function* under(node: number): Iterable<number> {
    const { children, tops, topStarts } = trie.nodes;
    for (const waiting = [node]; waiting.length > 0; ) {
      const next = waiting.pop() ?? 0;
      const [first = 0, end = 0] = [children[next], children[next + 1]];
      for (let child = first; child < end; child++) waiting.push(child);
      for (let at = topStarts[next] ?? 0; first === end && at < (topStarts[next + 1] ?? 0); at++) {
        read++;
        yield tops[at] ?? 0;
      }
    }
  }
  const { scores } = trie.phrases;
  const byScore = (a: number, b: number) => (scores[b] ?? 0) - (scores[a] ?? 0) || a - b;

  const long = phrases.filter(({ key }) => key.length >= 8);
  const prefixesOf = (length: number) =>
    Array.from({ length: samples }, (_, i) => long[i * 97]?.key.slice(0, length) ?? "");

  const arm = (find: (prefix: string) => Promise<{ key: string }[]> | { key: string }[]) => async () => {
    const metrics: Metrics = {};
    for (const length of LENGTHS) {
      const prefixes = prefixesOf(length);
      const answers = [];
      read = 0;
      const began = performance.now();
      for (const prefix of prefixes) answers.push(await find(prefix));
      metrics[`µs at ${length}`] = (1000 * (performance.now() - began)) / samples;
      if (length === 1 && read > 0) metrics[READ] = read / samples;
      const keys = (found: { key: string }[]) => found.map(({ key }) => key);
      assert.deepEqual(
        answers.map(keys),
        prefixes.map((prefix) => keys(trie.top(prefix))),
      );
    }
    return metrics;
  };

  const LIKE = "select key from phrases where key like $1 order by score desc, key limit 10";
  return {
    method: `${size.toLocaleString("en-US")} phrases, and ${samples} prefixes of each length. Postgres has an index that covers the query. All three must give the same answers.`,
    arms: {
      "SQL LIKE": arm(async (prefix) => (await pool.query(LIKE, [`${prefix}%`])).rows),
      "walk the subtree": arm((prefix) =>
        firstOf(under(trie.nodeFor(prefix) ?? 0), TOP, byScore)
          .map((phrase) => phraseAt(trie.phrases, phrase))
          .filter(({ key }) => key.startsWith(prefix)),
      ),
      "cached top ten": arm((prefix) => trie.top(prefix, () => ++read > 0)),
    },
    claims: (median) => [
      atMost("count", "Phrases read for one letter, cached", median("cached top ten", READ), TOP),
      atLeast("count", "Phrases read for one letter, walking", median("walk the subtree", READ), size / 100),
      atLeast(
        "timing",
        "Times faster than walking, for one letter",
        median("walk the subtree", "µs at 1") / median("cached top ten", "µs at 1"),
        100,
      ),
    ],
  };
};
