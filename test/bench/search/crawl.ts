// A whole crawl, from one URL until every page is stored. The site itself checks that each crawler was complete and polite.
import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { until } from "@casebook/platform/flow";
import { atLeast, type Experiment, scratchDatabase } from "@casebook/platform/lab";
import { catchUpRoute } from "@casebook/platform/service";
import { search } from "@casebook/search";
import { api } from "@casebook/search/api";
import { madeUpWeb, markOf, untilSearchable } from "@casebook/search/labs";
import { execa } from "execa";
import { compiled, watchMemory } from "../processes.ts";
import { startSearch } from "./casebook.ts";

export const crawl: Experiment = async (setup) => {
  const [pages, origins] = setup.quick ? [100, 10] : [20_000, 50];
  const web = await madeUpWeb({ pages, origins }, setup.defer);
  const { db } = await scratchDatabase(setup, search);
  const { child, operator } = await startSearch(setup);
  const peakMb = watchMemory(setup, child);
  const peer = fileURLToPath(await compiled(new URL("peers.ts", import.meta.url)));

  function rateOf(seconds: number) {
    const { fetched, overlaps } = web.takeRecord();
    assert.deepEqual({ fetched: fetched.size, overlaps }, { fetched: pages, overlaps: 0 });
    return { "pages/s": pages / seconds, "stored after s": seconds };
  }

  return {
    method: `${pages.toLocaleString("en-US")} made-up pages of about 7 KB and 20 links, over ${origins} origins on loopback that share the cores. Both crawlers read robots.txt, and make one request at a time to each origin, with no delay. Casebook syncs its queue, the text and the raw pages to disk, and indexes meanwhile; Crawlee writes its queue and the text, and syncs nothing.`,
    arms: {
      async Casebook() {
        const call = await operator();
        const body = { urls: [web.urlOf(0)], allowPrivate: web.origins, delayMs: 0, maxPages: 2 * pages };
        const began = performance.now();
        const started = await call(api.startCrawl, { body });
        await until(
          "the crawl",
          async () => (await call(api.getCrawl, { params: started })).endedBy,
          600_000,
        );
        const seconds = (performance.now() - began) / 1000;
        assert.equal((await untilSearchable(call, started)).pages, pages);
        const searchable = (performance.now() - began) / 1000;
        const { items } = await call(api.search, { query: { q: markOf(pages - 1) } });
        assert.deepEqual(
          items.map(({ url }) => url),
          [web.urlOf(pages - 1)],
        );

        // The next round starts from nothing, and the next arm on a quiet machine.
        for (const origin of web.origins) await call(api.forget, { query: { origin } });
        await call(api.merge);
        await call(catchUpRoute);
        await db.$client.query("vacuum search.documents, search.pages, search.frontier");
        return { ...rateOf(seconds), "searchable after s": searchable, "peak MB": peakMb() };
      },
      async Crawlee() {
        const env = { CRAWLEE_STORAGE_DIR: join(setup.scratch.directory, `crawlee-${Date.now()}`) };
        const { stdout } = await execa(
          process.execPath,
          [peer, String(pages), web.urlOf(0), ...web.origins],
          { env },
        );
        return rateOf(Number.parseFloat(stdout));
      },
    },
    claims: (median) => [
      atLeast("timing", "Times Crawlee", median("Casebook", "pages/s") / median("Crawlee", "pages/s"), 3),
    ],
  };
};
