// Ranked queries in one process, against two libraries that also rank by BM25. Each matches whole words, any of them, and
// boosts titles. The peers are spared stemming, which would change no word here, and keep no positions.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import {
  atLeast,
  atMost,
  type Experiment,
  megabytesHeldBy,
  quantile,
  scratchDatabase,
} from "@casebook/platform/lab";
import { catchUpRoute } from "@casebook/platform/service";
import { parseQuery } from "@casebook/postings";
import { search } from "@casebook/search";
import { api } from "@casebook/search/api";
import { analyze, indexOf, madeUpDocuments, madeUpQueries, storeDirectly } from "@casebook/search/labs";
import * as orama from "@orama/orama";
import MiniSearch from "minisearch";
import { startSearch } from "./casebook.ts";

type Find = (q: string) => number[] | Promise<number[]>;

const PEERS = ["MiniSearch", "Orama"];
const BOOST = { title: 2 };

export const queries: Experiment = async (setup) => {
  const [size, count] = setup.quick ? [1000, 30] : [100_000, 45];
  const documents = madeUpDocuments(size);
  const typed = madeUpQueries(count, size);
  const texts = documents.map(({ title, text }) => ` ${title} ${text} `);
  const matches = (q: string, text = "") => q.split(" ").some((word) => text.includes(` ${word} `));
  const expected = typed.map((q) => {
    let found = 0;
    texts.some((text) => matches(q, text) && ++found === 10);
    return found;
  });

  const { db } = await scratchDatabase(setup, search);
  await storeDirectly(db, size);
  const call = await (await startSearch(setup)).operator();
  await call(catchUpRoute);
  let round = 0;

  const arm = (find: Find, megabytes?: number) => async () => {
    const times: number[] = [];
    round++;
    // A peer has held the thread for long, and this process must first hear that its idle connection was closed.
    await sleep(100);
    for (const [i, q] of typed.entries()) {
      const began = performance.now();
      const ids = await find(q);
      times.push(performance.now() - began);
      assert.equal(new Set(ids.filter((id) => matches(q, texts[id - 1]))).size, expected[i], q);
    }
    return {
      "queries/s": (1000 * count) / times.reduce((sum, time) => sum + time),
      "median ms": quantile(times, 0.5),
      "p99 ms": quantile(times, 0.99),
      ...(megabytes && { MB: megabytes }),
    };
  };
  const holding = async (build: () => Promise<Find>) => arm(...(await megabytesHeldBy(build)));

  return {
    method: `${size.toLocaleString("en-US")} made-up documents of about 100 words, and ${count} queries of one to three words taken from them, one at a time, for the best ten. Every result must hold one of the words. Memory is the index alone: no arm is charged for the documents' text. No answer comes from a cache.`,
    arms: {
      Casebook: await holding(async () => {
        const index = await indexOf(documents);
        return (q) => index.top(parseQuery(q, analyze), 10).map(({ id }) => id);
      }),
      // Marks that are no words make each round's queries new to the service's cache.
      "Casebook over HTTP, with snippets": arm(async (q) => {
        const { items } = await call(api.search, { query: { q: `${q} ${".".repeat(round)}` } });
        return items.map(({ url }) => Number(new URL(url).pathname.slice(1)));
      }),
      MiniSearch: await holding(async () => {
        const index = new MiniSearch({ fields: ["title", "text"], searchOptions: { boost: BOOST } });
        index.addAll(documents);
        return (q) =>
          index
            .search(q)
            .slice(0, 10)
            .map(({ id }) => id);
      }),
      Orama: await holding(async () => {
        const index = orama.create({
          schema: { title: "string", text: "string" } as const,
          sort: { enabled: false },
          // It takes each word for a prefix, or with `exact` wants them all. A mark at a word's end spares it both.
          components: { tokenizer: { stemming: true, stemmer: (word) => `${word}_` } },
        });
        for (const document of documents) await orama.insert(index, { ...document, id: String(document.id) });
        return async (term) =>
          (await orama.search(index, { term, boost: BOOST, limit: 10 })).hits.map(({ id }) => Number(id));
      }),
    },
    claims(median) {
      const [faster = ""] = PEERS.toSorted((a, b) => median(b, "queries/s") - median(a, "queries/s"));
      const over = (metric: string) => median("Casebook", metric) / median(faster, metric);
      return [
        atLeast("timing", `Times the faster peer, ${faster}`, over("queries/s"), 5),
        atMost("timing", "Share of its memory", over("MB"), 0.25),
      ];
    },
  };
};
