// Sites to crawl, on loopback ports of this process.
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { Defer } from "@casebook/platform/flow";
import { madeUpDocument } from "./corpus.ts";

/** Returns its port. It does not keep the process alive. */
export async function listen(listener: RequestListener, defer?: Defer, host = "127.0.0.1"): Promise<number> {
  const server = createServer(listener).on("connection", (socket) => socket.unref());
  await once(server.listen(0, host).unref(), "listening");
  defer?.(() => server.close().closeAllConnections());
  return Object(server.address()).port;
}

export const originAt = (port: number) => `http://127.0.0.1:${port}`;

const MENU = 10;
const CHILDREN = 8;
const STRAYS = 7;

/** The pages that page `n` of so many links to: a menu, its children in a tree, so that all are reached, and a few others. */
export function linksOf(n: number, pages: number): number[] {
  const menu = Array.from({ length: MENU }, (_, i) => i);
  const children = Array.from({ length: CHILDREN }, (_, i) => CHILDREN * n + i + 1);
  const strays = Array.from({ length: STRAYS }, (_, i) => (n * 7919 + i * 104_729) % pages);
  return [...menu, ...children, ...strays].filter((link) => link < pages);
}

/** About 7 KB, with the scripts, styles and menu that real pages have. */
export function madeUpPage(n: number, links: string[]): string {
  const { title, text } = madeUpDocument(n, 600);
  const anchors = links.map((link, i) => `<li><a class="link" href="${link}">Link ${i}</a></li>`);
  const paragraphs = text.match(/(\S+ ?){1,40}/g)?.map((words) => `<p class="body">${words}</p>`) ?? [];
  return `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>${title}</title>
<style>${".body { margin: 0 auto; line-height: 1.5 } ".repeat(8)}</style><script>${"window.seen = (window.seen ?? 0) + 1; ".repeat(8)}</script>
</head><body><nav><ul>${anchors.slice(0, MENU).join("")}</ul></nav>
<main><h1>${title}</h1>${paragraphs.join("\n")}<ul>${anchors.slice(MENU).join("")}</ul></main></body></html>`;
}

export interface Web {
  pages: number;
  origins: number;
  /** How long each answer takes. */
  latencyMs?: number;
  /** Which origin a page is on. By default they take turns. */
  homeOf?(page: number): number;
}

/** One site over many origins, which notes how it is treated. */
export async function madeUpWeb(
  { pages, origins: count, latencyMs = 0, homeOf = (page) => page % count }: Web,
  defer: Defer,
) {
  const origins: string[] = [];
  const urlOf = (page: number) => `${origins[homeOf(page)]}/pages/${page}`;
  const bodies: Buffer[] = [];
  const fresh = () => ({
    fetched: new Set<number>(),
    requests: 0,
    overlaps: 0,
    shortestGapMs: Number.POSITIVE_INFINITY,
  });
  let record = fresh();

  for (let i = 0; i < count; i++) {
    let [inHand, answeredAt] = [0, Number.NEGATIVE_INFINITY];
    const port = await listen((req, res) => {
      const page = Number(/^\/pages\/(\d+)$/.exec(req.url ?? "")?.[1]);
      const body = bodies[page];
      if (!body) return void res.writeHead(404).end();
      record.requests++;
      record.fetched.add(page);
      if (inHand++ > 0) record.overlaps++;
      record.shortestGapMs = Math.min(record.shortestGapMs, performance.now() - answeredAt);
      function answer() {
        inHand--;
        answeredAt = performance.now();
        res.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(body);
      }
      if (latencyMs > 0) setTimeout(answer, latencyMs);
      else setImmediate(answer);
    }, defer);
    origins.push(originAt(port));
  }
  for (let page = 0; page < pages; page++)
    bodies.push(Buffer.from(madeUpPage(page, linksOf(page, pages).map(urlOf))));

  return {
    origins,
    urlOf,
    /** What has been asked of it since the last time. */
    takeRecord() {
      const taken = record;
      record = fresh();
      return taken;
    },
  };
}
