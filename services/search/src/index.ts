// Search. A crawler turns URLs into documents; an indexer turns documents into segments; and each instance ranks from the
// segments that it holds in memory. They meet only in Postgres and the blob store, so any instance can do any of it.
import { count, countersFrom, defineService } from "@casebook/platform/service";
import { eq } from "drizzle-orm";
import { z } from "zod";
import { Crawler } from "./crawler/crawler.ts";
import { demoSite } from "./demo.ts";
import { Indexer } from "./indexer.ts";
import { pulse } from "./pulse.ts";
import { Results } from "./results.ts";
import { routes } from "./routes.ts";
import * as tables from "./schema.ts";
import { Shelf } from "./shelf.ts";
import { suggestions } from "./suggestions.ts";

const config = z.object({
  /** How many hosts an instance talks to at once. */
  SEARCH_WORKERS: count.max(1000, "must be at most 1000").default(64),
  /** For one request, from connecting to the last byte. */
  SEARCH_TIMEOUT_MS: count.max(600_000, "must be at most 600000").default(20_000),
});

export const search = defineService({
  name: "search",
  migrations: new URL("../migrations", import.meta.url),
  config,
  async start({ config, db, log, metrics, instances, openBlobs }) {
    const blobs = await openBlobs();
    const shelf = new Shelf(db, blobs, log, (blob) => indexer.condemn(eq(tables.segments.blob, blob)));
    const results = new Results(db, shelf);
    const indexer = new Indexer(db, blobs, log);
    const settings = { workers: config.SEARCH_WORKERS, timeoutMs: config.SEARCH_TIMEOUT_MS };
    const crawler = new Crawler(db, blobs, log, settings, () => indexer.wake());
    await shelf.catchUp();

    countersFrom(metrics, "cache_reads_total", "Searches, by the tier that answered", "tier", results.served);
    countersFrom(
      metrics,
      "search_urls_total",
      "URLs visited, by what became of them",
      "outcome",
      crawler.counts,
    );

    return {
      routes: routes(db, results, suggestions(instances), crawler, indexer),
      fallback: demoSite,
      workers: [crawler, indexer, pulse(db, log, crawler, indexer, shelf)],
      expiring: [tables.frontier, tables.crawls],
    };
  },
});
