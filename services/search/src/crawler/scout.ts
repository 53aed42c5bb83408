// One crawl's dealings with the web, on one instance. A step makes at most one request, and says what became of the URL
// and how long its host must then be left alone. No page is asked for until its origin's robots.txt has been read.
import { createHash } from "node:crypto";
import type { Blobs } from "@casebook/platform/blobs";
import { isForbidden, retryAfterMs } from "@casebook/platform/egress";
import type { Outcome } from "../api.ts";
import type { Row } from "./crawls.ts";
import { type Download, decode, type Response, TooLarge } from "./download.ts";
import type { Entry, Lead } from "./frontier.ts";
import { isReadable, readPage, readSitemap } from "./markup.ts";
import { type Page, readRaw } from "./pages.ts";
import { directivesOf, Robots } from "./robots.ts";
import { normalize, originOf, pathOf } from "./urls.ts";

const MAX_PAGE_BYTES = 5 * 2 ** 20;
/** These two are the sitemap protocol's own limits. The second holds for a page too. */
const MAX_SITEMAP_BYTES = 50 * 2 ** 20;
const MAX_LINKS = 50_000;
const MAX_REDIRECTS = 10;
const MAX_ATTEMPTS = 3;
/** A host that says when to come back is given longer. */
const MAX_ATTEMPTS_IF_BUSY = 10;
const RETRY_MS = 1000;
const MAX_REST_MS = 86_400_000;

export interface Visit {
  url: string;
  /** Null if it is to be tried again. */
  outcome: Outcome | null;
  reason?: string;
  page?: Page;
}

export interface Step {
  /** Missing if the request was for robots.txt, and the URL is still to be visited. */
  visit?: Omit<Visit, "url">;
  leads?: Lead[];
  restMs: number;
}

type Quest = Pick<Entry, "url" | "redirects" | "attempts">;
type Finding = Omit<Step, "restMs"> & { pauseMs?: number };

const isBusy = ({ status }: Response) => status === 429 || status === 503;
const targetOf = ({ status, header }: Response, from: string) =>
  status >= 300 && status < 400 && header("location")
    ? normalize(asUtf8(header("location")), from)
    : undefined;
/** Headers arrive as one character for each byte. */
const asUtf8 = (header = "") => Buffer.from(header, "latin1").toString();

export class Scout {
  readonly #crawl: Row;
  readonly #scope: Set<string>;
  readonly #download: Download;
  readonly #blobs: Blobs;
  /** For each origin: its rules, or the quest for them, or the verdict on all its URLs if they cannot be had. */
  readonly #robots = new Map<string, Robots | Quest | { verdict: Step["visit"] }>();

  constructor(crawl: Row, download: Download, blobs: Blobs) {
    this.#crawl = crawl;
    this.#scope = new Set(crawl.scope);
    this.#download = download;
    this.#blobs = blobs;
  }

  async step(entry: Entry, signal: AbortSignal): Promise<Step> {
    const origin = originOf(entry.url);
    const robots = this.#robots.get(origin) ?? { url: `${origin}/robots.txt`, redirects: 0, attempts: 0 };
    if ("verdict" in robots) return { visit: robots.verdict, restMs: 0 };
    const isRead = robots instanceof Robots;
    if (isRead && !robots.allows(pathOf(entry.url))) return { visit: { outcome: "disallowed" }, restMs: 0 };

    const asking = isRead ? this.#visit(entry, signal) : this.#readRobots(origin, robots, signal);
    const { pauseMs = 0, ...finding } = await asking.catch((error): Finding => {
      signal.throwIfAborted();
      if (isForbidden(error)) return { visit: { outcome: "refused", reason: error.message } };
      if (error instanceof TooLarge && isRead)
        return { visit: { outcome: "skipped", reason: error.message } };
      return again(isRead ? entry : robots, error.message || error.code);
    });
    // Rules that cannot be reached forbid everything (RFC 9309, 2.3.1.4).
    if (!isRead && finding.visit) {
      const verdict = { ...finding.visit, reason: `robots.txt: ${finding.visit.reason}` };
      this.#robots.set(origin, verdict.outcome ? { verdict } : { ...robots, attempts: robots.attempts + 1 });
      finding.visit = undefined;
    }
    const rules = this.#robots.get(origin);
    const delayMs = Math.max(this.#crawl.delayMs, rules instanceof Robots ? rules.delayMs : 0);
    return { ...finding, restMs: Math.min(MAX_REST_MS, Math.max(delayMs, pauseMs)) };
  }

  async #readRobots(origin: string, quest: Quest, signal: AbortSignal): Promise<Finding> {
    const { url, redirects } = quest;
    const response = await this.#download({ url, maxBytes: MAX_PAGE_BYTES }, signal);
    if (isBusy(response) || response.status >= 500) return againAfter(quest, response);
    const target = redirects < MAX_REDIRECTS && targetOf(response, url);
    // A file that is not there, as after any 4xx or too many redirects, forbids nothing.
    const robots = new Robots(response.body);
    this.#robots.set(origin, target ? { ...quest, url: target, redirects: redirects + 1 } : robots);
    return { leads: this.#leads(robots.sitemaps, url, { depth: 0, isSitemap: true }) };
  }

  async #visit(entry: Entry, signal: AbortSignal): Promise<Finding> {
    const { url, depth, isSitemap, redirects } = entry;
    // A second try asks for the whole page, in case the first failed for want of the stored one.
    const known = entry.attempts === 0 && !isSitemap ? entry.known : null;
    const headers = {
      "if-none-match": known?.etag ?? undefined,
      "if-modified-since": known?.lastModified ?? undefined,
    };
    const limits = isSitemap
      ? { maxBytes: MAX_SITEMAP_BYTES }
      : { maxBytes: MAX_PAGE_BYTES, wants: isReadable };
    const response = await this.#download({ url, headers, ...limits }, signal);
    const { status, body, header } = response;

    if (status === 304 && known) {
      const raw = await readRaw(this.#blobs, known);
      return raw ? this.#read(entry, raw, response, known) : again(entry, "The stored page is missing");
    }
    if (isBusy(response) || status >= 500 || status === 408 || status === 304)
      return againAfter(entry, response);
    const target = targetOf(response, url);
    if (target) {
      const isEndless = redirects >= MAX_REDIRECTS;
      const leads = isEndless
        ? []
        : this.#leads([target], url, { depth, isSitemap, redirects: redirects + 1 });
      const fate = isEndless
        ? ", one redirect too many"
        : leads.length === 0
          ? ", which is out of scope"
          : "";
      return { visit: { outcome: "redirected", reason: `To ${target}${fate}` }, leads };
    }
    if (status >= 300) return { visit: { outcome: "gone", reason: `Status ${status}` } };
    if (!body) return { visit: { outcome: "skipped", reason: `It is ${header("content-type")}` } };
    if (!isSitemap) return this.#read(entry, body, response);

    const isGzip = body[0] === 0x1f && body[1] === 0x8b;
    const { pages, sitemaps } = readSitemap(
      await decode(body, isGzip ? "gzip" : undefined, MAX_SITEMAP_BYTES),
    );
    const leads = [
      ...this.#leads(pages, url, { depth: depth + 1 }),
      ...this.#leads(sitemaps, url, { depth: depth + 1, isSitemap }),
    ];
    return { visit: { outcome: "sitemap" }, leads };
  }

  /** An unchanged page is read again from the stored copy, because this crawl has yet to see its links. */
  #read({ url, depth }: Entry, raw: Buffer, { header }: Response, known?: Entry["known"]): Finding {
    const { links, base, robotsTags, ...content } = readPage(
      raw,
      known?.contentType ?? header("content-type"),
    );
    const robotsTag = header("x-robots-tag") ?? known?.robotsTag;
    const { noindex, nofollow } = directivesOf([...robotsTags, ...(robotsTag?.split("\n") ?? [])]);
    const leads = nofollow
      ? []
      : this.#leads(links, URL.parse(base ?? "", url)?.href ?? url, { depth: depth + 1 });
    if (noindex) return { visit: { outcome: "noindex" }, leads };

    const hash = createHash("sha256").update(`${content.contentType}\n`).update(raw).digest("hex");
    const [etag, lastModified] = [
      header("etag") ?? known?.etag,
      header("last-modified") ?? known?.lastModified,
    ];
    const page = { url, depth, etag, lastModified, robotsTag, hash, raw, ...content };
    return { visit: { outcome: known ? "unchanged" : "fetched", page }, leads };
  }

  #leads(links: string[], base: string, kind: Omit<Lead, "url">): Lead[] {
    if (kind.depth > this.#crawl.maxDepth) return [];
    return links.slice(0, MAX_LINKS).flatMap((link) => {
      const url = normalize(link, base);
      return url && this.#scope.has(originOf(url)) ? { url, ...kind } : [];
    });
  }
}

function again({ attempts }: Quest, reason: string, pauseMs = RETRY_MS, maxAttempts = MAX_ATTEMPTS): Finding {
  return { visit: { outcome: attempts + 1 < maxAttempts ? null : "failed", reason }, pauseMs };
}

function againAfter(quest: Quest, response: Response): Finding {
  const reason = `Status ${response.status}`;
  if (!isBusy(response)) return again(quest, reason);
  const askedMs = retryAfterMs(response.header("retry-after"));
  if (askedMs === undefined) return again(quest, reason, RETRY_MS * 2 ** quest.attempts);
  return again(quest, reason, askedMs, MAX_ATTEMPTS_IF_BUSY);
}
