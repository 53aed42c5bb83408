// `casebook search …`
import type { Client } from "@casebook/platform/api";
import { Fixable } from "@casebook/platform/flow";
import type { Commands } from "@casebook/platform/lab";
import { api, type Crawl } from "./api.ts";
import { untilIndexed, untilSearchable } from "./waiting.ts";

const PROGRESS_MS = 1000;
/** The option behind each of the API's fields. */
const OPTIONS = {
  allowPrivate: "--allow-private",
  maxPages: "--max-pages",
  maxDepth: "--max-depth",
  delayMs: "--delay",
  maxSeconds: "--max-seconds",
  scope: "--scope",
  urls: "The URL",
};
const LIMITS = {
  maxPages: "--max-pages",
  maxUrls: "ten times --max-pages in URLs",
  maxSeconds: "--max-seconds",
  operator: "the operator",
};

/** Crawled text must not drive the terminal. */
const printable = (text: string) => text.replace(/\p{Cc}/gu, " ");
const number = (text: string) => (text.trim() ? Number(text) : Number.NaN);
const collect = (value: string, earlier: unknown) => [...(Array.isArray(earlier) ? earlier : []), value];

function summaryOf({ outcomes, endedBy }: Crawl): string {
  const counts = Object.entries(outcomes).map(
    ([outcome, count]) => `${count.toLocaleString("en-US")} ${outcome}`,
  );
  return (
    (counts.join(", ") || "nothing fetched") +
    (endedBy && endedBy !== "finishing" ? `; stopped by ${LIMITS[endedBy]}` : "")
  );
}

async function* all<Item>(
  list: (query: { cursor?: string; limit: number }) => Promise<{ items: Item[]; next: string | null }>,
) {
  for (let cursor: string | undefined | null; cursor !== null; ) {
    const { items, next } = await list({ cursor, limit: 1000 });
    yield* items;
    cursor = next;
  }
}

/** Why a crawl has no page: what became of one of its URLs, and preferably not of a redirect that was followed. */
async function explain(call: Client, { id }: Crawl): Promise<string> {
  const { items } = await call(api.listUrls, { params: { id } });
  const item = items.find(({ outcome }) => outcome !== "redirected" && outcome !== "sitemap") ?? items.at(-1);
  const { url, outcome, reason } = item ?? {};
  const advice =
    outcome === "refused" ? ` To crawl it, add --allow-private ${URL.parse(url ?? "")?.origin}` : "";
  return printable(
    `No page was stored. ${url}: ${outcome ?? "not fetched"}${reason ? ` (${reason})` : ""}.${advice}`,
  );
}

export const commands: Commands = (command, { stack, progress }) => {
  command
    .command("crawl")
    .description("crawl a site, or check it for changes")
    .argument("[url...]", "where to start; one that ends in .xml or .xml.gz is a sitemap")
    .option("--max-pages <N>", "stop after so many pages (1000)", number)
    .option("--max-depth <N>", "follow no more links than this from the start (20)", number)
    .option("--max-seconds <N>", "stop after so long (3600)", number)
    .option("--delay <MS>", "rest between requests to one host (250)", number)
    .option("--scope <origin>", "also follow links to this origin; may be repeated", collect)
    .option(
      "--allow-private [origin]",
      "let this origin, or else the start's, be private or loopback; may be repeated",
      collect,
    )
    .option("--wait", "return once the pages are searchable")
    .action(async (given: string[], { delay, wait, allowPrivate = [], ...limits }) => {
      // In `crawl --allow-private URL`, the option has taken the only URL.
      const urls = given.length > 0 || allowPrivate === true ? given : allowPrivate;
      const body = {
        ...limits,
        urls,
        delayMs: delay,
        allowPrivate: allowPrivate === true ? urls : allowPrivate,
      };
      const [issue] = api.startCrawl.body.safeParse(body).error?.issues ?? [];
      if (issue) throw new Fixable(`${Object(OPTIONS)[issue.path[0] ?? ""]} ${issue.message}.`);

      const { call } = await stack();
      const started = await call(api.startCrawl, { body });
      if (!wait) return console.log(`Crawl ${started.id} has started. See "casebook search crawls".`);
      let shownAt = performance.now();
      const crawl = await untilSearchable(call, started, ({ state, pages, found }) => {
        if (performance.now() - shownAt < PROGRESS_MS) return;
        progress(state === "crawling" ? `Stored ${pages} pages, of ${found} URLs found` : "Indexing");
        shownAt = performance.now();
      });
      if (crawl.pages === 0) throw new Fixable(await explain(call, crawl));
      console.log(`Crawl ${crawl.id} is searchable: ${summaryOf(crawl)}`);
    });

  command
    .command("crawls")
    .description("list the crawls, newest first, or the URLs of one")
    .argument("[id]")
    .action(async (id) => {
      const { call } = await stack();
      if (id) {
        for await (const { url, outcome, reason } of all((query) =>
          call(api.listUrls, { params: { id }, query }),
        ))
          console.log([outcome ?? "queued", url, printable(reason ?? "")].join("\t"));
        return;
      }
      for await (const crawl of all((query) => call(api.listCrawls, { query })))
        console.log([crawl.id, crawl.startedAt, crawl.state, crawl.urls[0], summaryOf(crawl)].join("\t"));
    });

  command
    .command("stop")
    .description("stop a crawl, and keep its pages")
    .argument("<id>")
    .action(async (id) =>
      console.log(summaryOf(await (await stack()).call(api.stopCrawl, { params: { id } }))),
    );

  command
    .command("forget")
    .description("drop every page of an origin")
    .argument("<origin>")
    .action(async (origin) => {
      const { pages } = await (await stack()).call(api.forget, { query: { origin } });
      console.log(`Dropped ${pages} pages`);
    });

  command
    .command("merge")
    .description("build the whole index again, and wait for it")
    .action(async () => {
      const { call } = await stack();
      await call(api.merge);
      await untilIndexed(call, async () => !(await call(api.status)).merging);
    });
};
