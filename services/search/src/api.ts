// The contract of search: results for anyone, and crawls for the operator.
import { id, page, paging, routesOf } from "@casebook/platform/api";
import { z } from "zod";

const route = routesOf("search");

export const MAX_URL_LENGTH = 2048;
/** The best this many results can be paged through. */
const MAX_RANK = 10_000;
/** Where the service itself serves Casebook's manual as a small site, for the demo to crawl. */
export const DEMO_SITE = "/api/search/demo/";

const URL_RULE = "must be a URL such as https://example.com/, with no password in it";
const webUrl = z
  .url({ protocol: /^https?$/, error: URL_RULE, abort: true })
  .refine((url) => !new URL(url).username && !new URL(url).password, URL_RULE)
  .refine(
    (url) => new URL(url).href.length <= MAX_URL_LENGTH,
    `must be at most ${MAX_URL_LENGTH} characters`,
  );
const origin = webUrl.transform((url) => new URL(url).origin);
const origins = z.array(origin).max(1000, "must have at most 1000 origins").default([]);

function between(least: number, most: number) {
  const rule = `must be a whole number from ${least} to ${most}`;
  return z.int(rule).min(least, rule).max(most, rule);
}

const order = z.strictObject({
  urls: z.array(webUrl).min(1, "must not be empty").max(1000, "must have at most 1000 URLs"),
  scope: origins.describe("Origins to follow links to, besides those of the URLs"),
  allowPrivate: origins.describe("Origins that may have a private address. They are in scope too"),
  maxPages: between(1, 1_000_000).default(1000),
  maxDepth: between(0, 1000).default(20),
  delayMs: between(0, 600_000).default(250).describe("From one answer of a host to the next request to it"),
  maxSeconds: between(1, 86_400).default(3600),
});

const outcome = z.enum([
  "fetched",
  "unchanged",
  "sitemap",
  "redirected",
  "noindex",
  "disallowed",
  "gone",
  "skipped",
  "refused",
  "failed",
]);

const crawl = z.object({
  id,
  urls: z.array(z.string()),
  state: z.enum(["crawling", "indexing", "searchable"]),
  endedBy: z.enum(["finishing", "maxPages", "maxUrls", "maxSeconds", "operator"]).nullable(),
  pages: z.int().describe("Those that were fetched or unchanged"),
  found: z.int().describe("URLs that have been queued"),
  outcomes: z.partialRecord(outcome, z.int()),
  startedAt: z.iso.datetime(),
});

const spans = z.array(z.tuple([z.int(), z.int()])).describe("Starts and ends, in UTF-16 units");
const result = z.object({
  url: z.string(),
  title: z.string(),
  snippet: z.string().describe("Plain text, as the title is. Neither is ever markup"),
  score: z.number(),
  highlights: z.object({ title: spans, snippet: spans }),
});

const status = z.object({
  segments: z.array(z.object({ documents: z.int(), dropped: z.int(), bytes: z.int() })),
  merging: z.boolean().describe("Whether a merge that was asked for, or a repair, is still to come"),
  failure: z.string().nullable().describe("Why the last segment was not built, if it was not"),
});

export type Order = z.output<typeof order>;
export type Outcome = z.output<typeof outcome>;
export type Crawl = z.output<typeof crawl>;
export type Result = z.output<typeof result>;
export type Status = z.output<typeof status>;

const rank = z
  .string()
  .regex(/^\d{1,5}$/, { error: "must come from the page before", abort: true })
  .refine((cursor) => Number(cursor) < MAX_RANK, `is past the best ${MAX_RANK} results: narrow the search`);
const ranks = paging(rank);
const oneCrawl = { path: "/crawls/:id", access: "operator", params: z.object({ id }) } as const;

export const api = {
  search: route({
    method: "get",
    path: "/results",
    summary: 'The best pages for words, "quoted phrases" and -exclusions',
    access: "public",
    query: ranks.extend({
      q: z.string().trim().min(1, "must not be empty").max(256, "must be at most 256 characters"),
      limit: ranks.shape.limit.unwrap().default(10),
    }),
    response: page(result),
  }),

  startCrawl: route({
    method: "post",
    path: "/crawls",
    summary: "Start a crawl. Pages that are already known are checked for changes",
    access: "operator",
    body: order,
    status: 202,
    response: crawl,
  }),
  getCrawl: route({ ...oneCrawl, method: "get", summary: "Show how far a crawl has come", response: crawl }),
  stopCrawl: route({
    ...oneCrawl,
    method: "delete",
    summary: "Stop a crawl, and keep its pages",
    response: crawl,
  }),
  listCrawls: route({
    method: "get",
    path: "/crawls",
    summary: "List the crawls, newest first",
    access: "operator",
    query: paging(id),
    response: page(crawl),
  }),
  listUrls: route({
    ...oneCrawl,
    method: "get",
    path: "/crawls/:id/urls",
    summary: "List a crawl's URLs, and what became of each",
    query: paging(z.string().regex(/^[ -~]+$/, "must come from the page before")),
    response: page(z.object({ url: z.string(), outcome: outcome.nullable(), reason: z.string().nullable() })),
  }),

  forget: route({
    method: "delete",
    path: "/pages",
    summary: "Drop every page of an origin",
    access: "operator",
    query: z.object({ origin }),
    response: z.object({ pages: z.int() }),
  }),
  merge: route({
    method: "post",
    path: "/merges",
    summary: "Ask for all segments to be built again, as few as will do",
    access: "operator",
  }),
  status: route({
    method: "get",
    path: "/status",
    summary: "Show the segments",
    access: "operator",
    response: status,
  }),
};
