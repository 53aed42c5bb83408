// HTTP in, HTTP out.
import type { Db } from "@casebook/platform/db";
import { handle } from "@casebook/platform/service";
import { api } from "./api.ts";
import type { Crawler } from "./crawler/crawler.ts";
import { getCrawl, listCrawls, listUrls, startCrawl, stopCrawl } from "./crawler/crawls.ts";
import { forget } from "./crawler/pages.ts";
import type { Indexer } from "./indexer.ts";
import type { Results } from "./results.ts";
import type { Suggest } from "./suggestions.ts";

export const routes = (db: Db, results: Results, suggest: Suggest, crawler: Crawler, indexer: Indexer) => [
  handle(api.search, async ({ query, req, res }) => {
    const { json, tier, isStale } = await results.find(query);
    res.setHeader("server-timing", `cache;desc=${tier}${isStale ? ", stale" : ""}`);
    if (!query.cursor) suggest(query.q, req.headers.authorization);
    return json;
  }),

  handle(api.startCrawl, async ({ body }) => {
    const crawl = await startCrawl(db, body);
    crawler.wake();
    return crawl;
  }),
  handle(api.getCrawl, ({ params }) => getCrawl(db, params.id)),
  handle(api.stopCrawl, ({ params }) => stopCrawl(db, params.id)),
  handle(api.listCrawls, ({ query }) => listCrawls(db, query)),
  handle(api.listUrls, ({ params, query }) => listUrls(db, params.id, query)),

  handle(api.forget, async ({ query }) => ({ pages: await forget(db, query.origin) })),
  handle(api.merge, () => indexer.condemn()),
  handle(api.status, () => indexer.status()),
];
