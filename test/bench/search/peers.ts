// Crawlee's process: `peers.ts PAGES START ORIGIN…`. It is CheerioCrawler as its guide has it, with its queue and its results in
// its default storage. It has no limit for each host, so a lock around each request gives it one.
import { CheerioCrawler, Dataset, LogLevel, log } from "@crawlee/cheerio";

const [pages, start = "", ...origins] = process.argv.slice(2);
const inScope = new RegExp(`^(${origins.join("|").replaceAll(".", "\\.")})/`);
const turns = new Map<string, Promise<void>>();
const releases = new Map<string, () => void>();
const release = ({ request }: { request: { url: string } }) => releases.get(request.url)?.();

let stored = 0;

log.setLevel(LogLevel.ERROR);
const crawler = new CheerioCrawler({
  // It would take minutes to scale up by itself.
  minConcurrency: origins.length,
  maxConcurrency: origins.length,
  // One process needs neither locks on its queue nor sessions.
  experiments: { requestLocking: false },
  useSessionPool: false,
  persistCookiesPerSession: false,
  respectRobotsTxtFile: true,
  preNavigationHooks: [
    async ({ request }) => {
      const { origin } = new URL(request.url);
      const before = turns.get(origin);
      turns.set(origin, new Promise((resolve) => releases.set(request.url, resolve)));
      await before;
    },
  ],
  postNavigationHooks: [release],
  errorHandler: release,
  async requestHandler({ $, request, enqueueLinks }) {
    await enqueueLinks({ regexps: [inScope] });
    $("script, style, nav").remove();
    await Dataset.pushData({ url: request.url, title: $("title").text(), text: $("body").text() });
    // Its queue takes ten seconds to be sure that it is empty, which is not counted against it.
    if (++stored < Number(pages)) return;
    console.log((performance.now() - began) / 1000);
    process.exit();
  },
});

const began = performance.now();
await crawler.run([start]);
