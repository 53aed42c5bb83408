import { brotliCompressSync, gzipSync } from "node:zlib";
import { connect } from "@casebook/platform/api";
import { statusOf } from "@casebook/platform/testing";
import { like } from "drizzle-orm";
import { expect, test } from "vitest";
import { api } from "../api.ts";
import { documents } from "../schema.ts";
import { links, reply, searches, site } from "../testing.ts";
import { readRaw } from "./pages.ts";

const box = await searches();
const { crawl, paths, start, ended, operate, url } = await box.instance();
await box.holdBuilds();

const text = (body) => reply(200, { "content-type": "text/plain" }, body);
const redirect = (location) => reply(302, { location });
/** Each page is new, and links to two more. */
const endless = (res, { url }) => reply(200, {}, `trap ${url} ${links(`${url}a`, `${url}b`)}`)(res);

test("a site is crawled breadth first, and each page once however it is linked to", async () => {
  const web = await site({
    "/": links("a", "/b?y=2&x=1", "/a#part", "/./%61"),
    "/a": links("/a/deep", "/", "/b?x=1&y=2&utm_source=a"),
    "/b?x=1&y=2": `<base href="/c/">${links("d")}`,
    "/a/deep": links("/deeper"),
    "/c/d": "d",
    "/deeper": "deeper",
  });
  expect(await crawl(web.origin)).toMatchObject({ endedBy: "finishing", pages: 6, outcomes: { fetched: 6 } });
  expect(web.requests.map(({ path }) => path)).toEqual([
    "/robots.txt",
    "/",
    "/a",
    "/b?x=1&y=2",
    "/a/deep",
    "/c/d",
    "/deeper",
  ]);
});

test("robots.txt, sitemaps, noindex and nofollow are heeded", async () => {
  const web = await site({
    "/robots.txt": redirect("/rules"),
    "/rules": text("User-agent: *\nDisallow: /private\nSitemap: /index.xml"),
    "/index.xml": "<sitemapindex><sitemap><loc>/map.gz</loc></sitemap></sitemapindex>",
    "/map.gz": reply(200, {}, gzipSync("<urlset><url><loc>/listed</loc></url></urlset>")),
    "/": `heeded ${links("/private/1", "/hidden", "/header", "/end")}<a rel="nofollow" href="/never"></a>`,
    "/hidden": `<meta name="robots" content="noindex">heeded ${links("/beyond")}`,
    "/header": reply(200, { "x-robots-tag": ["otherbot: all", "none"] }, `heeded ${links("/never")}`),
    "/end": `<meta name="ROBOTS" content="nofollow">heeded ${links("/never")}`,
    "*": (res, req) => reply(200, {}, `heeded ${req.url}`)(res),
  });
  expect((await crawl(web.origin)).fates).toMatchObject({ "/private/1": "disallowed", "/hidden": "noindex" });
  expect(await paths(web.origin, "heeded")).toEqual(["/", "/beyond", "/end", "/listed"]);
  expect(web.paths().filter((path) => /never|private/.test(path))).toEqual([]);
});

test("while robots.txt cannot be reached, nothing is fetched", async () => {
  const web = await site({ "/robots.txt": reply(500), "/": "unreached" });
  const { items } = await crawl(web.origin, { urls: [web.origin, `${web.origin}/other`] });
  expect(items).toMatchObject(Array(2).fill({ outcome: "failed", reason: "robots.txt: Status 500" }));
  expect(web.requests.map(({ path }) => path)).toEqual(Array(3).fill("/robots.txt"));
});

test("scope, robots.txt and the address guard are checked again on each redirect", async () => {
  const [outside, guarded] = [await site({ "*": "outside" }), await site({ "*": "guarded" })];
  const web = await site({
    "/robots.txt": text("User-agent: *\nDisallow: /private"),
    "/": links("/1", "/2", "/3", "/4", "/loop", outside.origin),
    "/1": redirect(outside.origin),
    "/2": redirect("/private"),
    "/3": redirect(guarded.origin),
    "/4": redirect("/arrived"),
    "/loop": redirect("/loop"),
    "/arrived": "redirected",
  });
  const { fates } = await crawl(web.origin, { scope: [guarded.origin] });
  expect(fates).toMatchObject({
    "/private": "disallowed",
    [`${guarded.origin}/`]: "refused",
    "/loop": "redirected",
  });
  expect([outside.requests, guarded.requests, web.paths().includes("/private")]).toEqual([[], [], false]);
  expect(await paths(web.origin, "redirected")).toEqual(["/arrived"]);
});

test("leave to crawl a private origin holds for that crawl alone, and not for where robots.txt leads", async () => {
  const guarded = await site({ "/": "allowed once" });
  await crawl(guarded.origin);
  guarded.requests.length = 0;
  expect((await crawl(guarded.origin, { allowPrivate: [] })).outcomes).toEqual({ refused: 1 });
  const web = await site({ "/robots.txt": redirect(`${guarded.origin}/robots.txt`) });
  expect((await crawl(web.origin)).outcomes).toEqual({ refused: 1 });
  expect([guarded.requests, await paths(guarded.origin, "allowed")]).toEqual([[], ["/"]]);
});

test("identical content is stored once, as it was sent, and found once", async () => {
  const twin = "<p>twins é";
  const web = await site({
    "/": links("/a", "/b", "/c"),
    "/a": twin,
    "/b": reply(200, { "content-encoding": "gzip" }, gzipSync(twin)),
    "/c": reply(200, { "content-encoding": "br" }, brotliCompressSync(twin)),
  });
  expect((await crawl(web.origin)).pages).toBe(4);
  const stored = await box.db.select().from(documents).where(like(documents.text, "twins%"));
  expect(await Promise.all(stored.map(async (row) => String(await readRaw(box.blobs, row))))).toEqual([twin]);
  expect(await paths(web.origin, "twins")).toEqual(["/a"]);

  web.answers["/a"] = reply(410);
  await crawl(web.origin);
  expect(await paths(web.origin, "twins")).toEqual(["/b"]);
});

test.each([
  ["pages", { maxPages: 50 }, { endedBy: "maxPages", pages: 50 }],
  ["depth", { maxDepth: 3 }, { endedBy: "finishing", pages: 15 }],
])("a limit on %s stops an endless site, and nothing more is asked of it", async (_, limits, expected) => {
  const web = await site({ "*": endless });
  expect(await crawl(web.origin, limits)).toMatchObject(expected);
  expect(web.paths()).toHaveLength(expected.pages);
});

test("so does the limit on time, and so can the operator", async () => {
  const { origin } = await site({ "*": endless });
  const [timed, stopped] = [
    await start(origin, { delayMs: 50, maxSeconds: 1 }),
    await start(origin, { delayMs: 50 }),
  ];
  expect((await operate(api.stopCrawl, { params: stopped })).endedBy).toBe("operator");
  expect((await ended(timed)).endedBy).toBe("maxSeconds");
});

test("endless redirects end, and so do endless links that are no pages", async () => {
  const chain = await site({ "*": (res, req) => redirect(`${req.url}x`)(res) });
  expect((await crawl(chain.origin)).outcomes).toEqual({ redirected: 11 });
  const hidden = await site({ "*": (res, req) => endless(res.setHeader("x-robots-tag", "noindex"), req) });
  expect(await crawl(hidden.origin, { maxPages: 1 })).toMatchObject({ endedBy: "maxUrls", found: 1010 });
});

test("what is too large, even when it is sent small, or is not text, is skipped", async () => {
  const large = Buffer.alloc(5 * 2 ** 20 + 1, "a ");
  const web = await site({
    "/": links("/large", "/bomb", "/image", "/plain"),
    "/large": reply(200, {}, large),
    "/bomb": reply(200, { "content-encoding": "gzip" }, gzipSync(large)),
    "/image": reply(200, { "content-type": "image/png" }, large),
    "/plain": text("plain <b>"),
  });
  expect((await crawl(web.origin)).outcomes).toEqual({ fetched: 2, skipped: 3 });
});

test("a recrawl asks only for changes, follows unchanged pages' links, and drops what is gone", async () => {
  const DATE = "Mon, 01 Jan 2024 00:00:00 GMT";
  const unless = (name, sent, value, body) => (res, req) =>
    reply(req.headers[name] === value ? 304 : 200, { [sent]: value }, body)(res);
  const web = await site({
    "/": unless(
      "if-none-match",
      "etag",
      '"1"',
      `again ${links("/dated", "/edited", "/deleted", "/hidden", "/moved")}`,
    ),
    "/dated": unless("if-modified-since", "last-modified", DATE, `again ${links("/deep")}`),
    "/edited": `again before ${links("/orphan", "/lost")}`,
    "*": (res, req) => reply(200, {}, `again ${req.url}`)(res),
  });
  await crawl(web.origin, { urls: [web.origin, `${web.origin}/orphan`, `${web.origin}/lost`], maxDepth: 1 });
  Object.assign(web.answers, {
    "/edited": "again after",
    "/deleted": reply(404),
    "/lost": reply(410),
    "/hidden": '<meta name="robots" content="noindex">again',
    "/moved": redirect("/"),
  });

  const { fates } = await crawl(web.origin);
  expect(fates).toMatchObject({
    "/": "unchanged",
    "/dated": "unchanged",
    "/deep": "fetched",
    "/lost": "gone",
  });
  expect(await paths(web.origin, "again")).toEqual(["/", "/dated", "/deep", "/edited", "/orphan"]);
  expect([await paths(web.origin, "before"), await paths(web.origin, "after")]).toEqual([[], ["/edited"]]);
});

test("an edited page is found as it was until it can be found as it is", async () => {
  const web = await site({ "/": "edited first" });
  await crawl(web.origin);
  web.answers["/"] = "edited second";
  expect((await ended(await start(web.origin))).state).toBe("indexing");
  expect([await paths(web.origin, "first"), await paths(web.origin, "second")]).toEqual([["/"], []]);
  await box.index();
  expect([await paths(web.origin, "first"), await paths(web.origin, "second")]).toEqual([[], ["/"]]);

  expect(await operate(api.forget, { query: { origin: web.origin } })).toEqual({ pages: 1 });
  expect(await paths(web.origin, "second")).toEqual([]);
});

test("only the operator may crawl, or see what is crawled", async () => {
  const input = { params: { id: "1" }, query: { origin: url } };
  for (const route of Object.values(api).filter((route) => route !== api.search)) {
    const statuses = [connect(url), connect(url, await box.token())].map((call) =>
      statusOf(call(route, input)),
    );
    expect(await Promise.all(statuses), route.summary).toEqual([401, 403]);
  }
});

test.each([
  [{ urls: [url.replace("http://", "")] }, "urls.0 must be a URL such as"],
  [{ urls: [url.replace("http", "ftp")] }, "urls.0 must be a URL such as"],
  [{ urls: [url.replace("//", "//user:secret@")] }, "with no password"],
  [{ maxPages: 0 }, "maxPages must be a whole number from 1 to 1000000"],
])("bad order %# is refused", (order, message) => expect(start(url, order)).rejects.toThrow(message));
