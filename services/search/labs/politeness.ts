// Links come in runs to one host. Workers that share one queue either descend on that host together, or all wait their
// turn at it while the other hosts are idle. With a queue for each host, neither happens.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Blobs } from "@casebook/platform/blobs";
import { guardedAgent } from "@casebook/platform/egress";
import { createLog, until } from "@casebook/platform/flow";
import { atLeast, atMost, concurrently, type Experiment, scratchDatabase } from "@casebook/platform/lab";
import { api } from "../src/api.ts";
import { Crawler } from "../src/crawler/crawler.ts";
import { getCrawl, startCrawl } from "../src/crawler/crawls.ts";
import { downloader } from "../src/crawler/download.ts";
import { search } from "../src/index.ts";
import { madeUpWeb } from "./site.ts";

const WORKERS = 16;
const LATENCY_MS = 10;
const DELAY_MS = 10;
const TIMEOUT_MS = 20_000;
const [RUDE, WAITING, OURS] = ["one queue", "one queue, waiting for the host", "a queue for each host"];

export const politeness: Experiment = async (setup) => {
  const [origins, run] = setup.quick ? [4, 10] : [20, 50];
  const pages = origins * run;
  const web = await madeUpWeb(
    { pages, origins, latencyMs: LATENCY_MS, homeOf: (page) => Math.floor(page / run) },
    setup.defer,
  );
  const urls = Array.from({ length: pages }, (_, page) => web.urlOf(page));

  const { db } = await scratchDatabase(setup, search);
  const blobs = await Blobs.open(join(setup.scratch.directory, "blobs"));
  const crawler = new Crawler(db, blobs, createLog("lab"), { workers: WORKERS, timeoutMs: TIMEOUT_MS });
  setup.defer(() => crawler.stop());
  const agent = guardedAgent({ allow: new Set(web.origins) });
  setup.defer(() => agent.close());
  const fetchPage = (page: number) =>
    downloader(agent, TIMEOUT_MS)({ url: web.urlOf(page), maxBytes: 2 ** 20 }, new AbortController().signal);

  const arm = (crawl: () => Promise<unknown>) => async () => {
    await sleep(DELAY_MS);
    const began = performance.now();
    await crawl();
    const seconds = (performance.now() - began) / 1000;
    const { fetched, overlaps, shortestGapMs } = web.takeRecord();
    assert.equal(fetched.size, pages);
    return { "pages/s": pages / seconds, overlaps, "shortest rest ms": shortestGapMs };
  };

  return {
    method: `${WORKERS} workers, and ${pages.toLocaleString("en-US")} URLs in runs of ${run} to each of ${origins} hosts, which answer in ${LATENCY_MS} ms. The delay is ${DELAY_MS} ms. An overlap is a request that reaches a host while it is answering another. Only the last arm, the real crawler, also parses and stores.`,
    arms: {
      [RUDE]: arm(() => concurrently(pages, WORKERS, fetchPage)),
      [WAITING]: arm(() => {
        const turns: Promise<unknown>[] = [];
        return concurrently(pages, WORKERS, (page) => {
          const host = Math.floor(page / run);
          const fetched = Promise.resolve(turns[host]).then(() => fetchPage(page));
          turns[host] = fetched.then(() => sleep(DELAY_MS + 1));
          return fetched;
        });
      }),
      [OURS]: arm(async () => {
        const { id } = await startCrawl(
          db,
          api.startCrawl.body.parse({ urls, allowPrivate: web.origins, delayMs: DELAY_MS }),
        );
        await until("the crawl's end", async () => {
          crawler.wake();
          return (await getCrawl(db, id)).endedBy;
        });
      }),
    },
    claims: (median) => [
      atLeast("count", "Overlaps with one queue", median(RUDE, "overlaps"), 1),
      atMost("count", "Overlaps with a queue for each host", median(OURS, "overlaps"), 0),
      atLeast("count", "Its shortest rest, in ms", median(OURS, "shortest rest ms"), DELAY_MS),
      atLeast(
        "timing",
        "Times faster than one polite queue",
        median(OURS, "pages/s") / median(WAITING, "pages/s"),
        4,
      ),
    ],
  };
};
