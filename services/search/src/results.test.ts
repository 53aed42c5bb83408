import { api as autocomplete } from "@casebook/autocomplete/api";
import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { defineService, handle } from "@casebook/platform/service";
import { afterTest, faultyLink, skip, statusOf } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { api, DEMO_SITE } from "./api.ts";
import { clearLitter } from "./litter.ts";
import { documents, segments } from "./schema.ts";
import { listSegments, writeSegment } from "./segments.ts";
import { links, searches, site } from "./testing.ts";
import { untilSearchable } from "./waiting.ts";

const box = await searches();
const one = await box.instance();
await box.holdBuilds();

const numbered = Array.from({ length: 25 }, (_, i) => `/${i}`);
const web = await site(
  {
    "/": links("/run", "/ja", "/markup", ...numbered),
    "/run": "<title>Running caches</title><p>😀 She runs a Café, and caching helps.",
    "/ja": "<p>𠮷野家は東京都にある",
    "/markup": "<title>&lt;img src=x&gt;</title>escaped &lt;script&gt;alert(1)&lt;/script&gt;",
    ...Object.fromEntries(numbered.map((path, i) => [path, `paged ${"and so on ".repeat(i)}`])),
  },
  box.defer,
);
await one.crawl(web.origin);

const marked = (result, field) => result.highlights[field].map((span) => result[field].slice(...span));

test("English is stemmed, and the very characters that matched are marked", async () => {
  const [result] = await one.find("run cached CAFE");
  expect(result).toMatchObject({
    url: `${web.origin}/run`,
    snippet: "😀 She runs a Café, and caching helps.",
  });
  expect([marked(result, "title"), marked(result, "snippet")]).toEqual([
    ["Running", "caches"],
    ["runs", "Café", "caching"],
  ]);
  expect((await one.find("東京")).map((found) => [found.title, marked(found, "snippet")])).toEqual([
    [`${web.origin}/ja`, ["東京"]],
  ]);
});

test("what looks like markup stays text", async () => {
  expect(await one.find("escaped")).toMatchObject([
    { title: "<img src=x>", snippet: "escaped <script>alert(1)</script>" },
  ]);
});

test("pages of results follow on, and only the last has no next", async () => {
  const pages = [];
  for (let cursor; cursor !== null; cursor = pages.at(-1).next)
    pages.push(await one.anyone(api.search, { query: { q: "paged", cursor } }));
  expect(pages.map(({ items }) => items.length)).toEqual([10, 10, 5]);
  expect(pages.flatMap(({ items }) => items.map(({ url }) => url))).toEqual(
    numbered.map((path) => web.origin + path),
  );
  expect((await one.anyone(api.search, { query: { q: "paged", limit: 25 } })).next).toBeNull();
});

test.each([
  [{ q: " " }, 400],
  [{ q: "x".repeat(257) }, 400],
  [{ q: "x", cursor: "10000" }, 400],
  [{ q: "x", cursor: "9999" }, 200],
  [{ q: '"-\0 \'"" -' }, 200],
])("odd search %# gets the right status", async (query, status) =>
  expect(await statusOf(one.anyone(api.search, { query }))).toBe(status),
);

test("a user's search is passed to autocomplete as that user", async () => {
  const heard = [];
  const routes = [
    handle(autocomplete.recordQuery, async ({ caller, body }) => heard.push([caller.userId, body.text])),
  ];
  await box.start(
    defineService({ name: "autocomplete", config: z.object({}), start: async () => ({ routes }) }),
  );
  const { url } = await box.instance();
  await connect(url)(api.search, { query: { q: "anonymous" } });
  await connect(url, await box.token({ userId: "7" }))(api.search, { query: { q: "cache" } });
  expect(await until("the query", () => heard[0])).toEqual(["7", "cache"]);
});

test("with Postgres down, an answer that was kept is served as stale for ten minutes", async () => {
  const link = await faultyLink(box.env.DATABASE_URL, afterTest);
  const { url, stop } = await box.instance({ DATABASE_URL: link.url });
  const ask = async (q) => {
    const { status, headers } = await fetch(`${url}${api.search.path}?q=${q}`);
    return status === 200 ? headers.get("server-timing").split(", app")[0] : status;
  };
  expect([await ask("paged"), await ask("paged")]).toEqual(["cache;desc=index", "cache;desc=local"]);
  link.become("cut");
  expect([await ask("paged"), await ask("run")]).toEqual(["cache;desc=local, stale", 503]);
  skip(601_000);
  expect(await ask("paged")).toBe(503);
  link.become("healthy");
  await stop();
});

test("a build that has been overtaken changes nothing", async () => {
  const before = await listSegments(box.db);
  await writeSegment(box.db, box.blobs, { after: 0, through: 5, replaces: [] }, "");
  expect(await listSegments(box.db)).toEqual(before);
});

test("a damaged segment is never searched, and is built again", async () => {
  const [{ blob, bytes }] = await box.db.select().from(segments);
  await box.blobs.put(blob, new Uint8Array(bytes));
  const late = await box.instance();
  expect([await statusOf(late.find("paged")), (await one.find("paged")).length]).toEqual([503, 25]);
  await box.index();
  expect(await late.find("paged")).toEqual(await one.find("paged"));
});

test("the demo's site has the manual, and no other file", async () => {
  const statuses = ["docs/faults.md", "package.json", "docs/..%2fREADME.md", "docs/none.md"].map(
    async (path) => (await fetch(one.url + DEMO_SITE + path)).status,
  );
  expect(await Promise.all(statuses)).toEqual([200, 404, 404, 404]);
});

test("left to itself, the service makes a crawl searchable on every instance", async () => {
  const other = await box.instance();
  await box.allowBuilds();
  const started = await one.start(one.url, { urls: [`${one.url}${DEMO_SITE}README.md`] });
  expect((await untilSearchable(one.operate, started)).outcomes).toEqual({ fetched: expect.any(Number) });
  expect((await other.find('"news feed"'))[0].url).toBe(`${one.url}${DEMO_SITE}services/feed/README.md`);
});

test("a merge leaves one segment and no dropped text, and old blobs that nothing names are cleared", async () => {
  await one.operate(api.forget, { query: { origin: one.url } });
  await one.operate(api.merge);
  await one.catchUp();
  expect(await one.operate(api.status)).toMatchObject({
    segments: [{ documents: 29, dropped: 0 }],
    failure: null,
  });

  skip(3_700_000);
  await clearLitter(box.db, box.blobs);
  const [stored, [{ blob }]] = [await box.db.select().from(documents), await box.db.select().from(segments)];
  const keys = new Set();
  for await (const { key } of box.blobs.list()) keys.add(key);
  expect([stored.length, keys]).toEqual([29, new Set([blob, ...stored.map(({ pack }) => pack)])]);
});
