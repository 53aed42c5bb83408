import { spawn } from "node:child_process";
import { once } from "node:events";
import { until } from "@casebook/platform/flow";
import { afterTest } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { madeUpWeb } from "../../labs/site.ts";
import { api } from "../api.ts";
import { documents, hosts, pages } from "../schema.ts";
import { links, reply, searches, site } from "../testing.ts";
import { startCrawl } from "./crawls.ts";

const box = await searches();
const [one, other] = [await box.instance(), await box.instance()];
await box.holdBuilds();

/** A busy machine can only make these longer. */
const gapsOf = ({ requests }) => requests.slice(1).map(({ atMs }, i) => atMs - requests[i].atMs);

test("two crawls on two instances never have two requests at one host, and keep the delay", async () => {
  const web = await madeUpWeb({ pages: 200, origins: 4, latencyMs: 2 }, afterTest);
  const order = { urls: [web.urlOf(0)], allowPrivate: web.origins, delayMs: 5 };
  const crawls = await Promise.all(
    [one, other].map(async ({ start, ended }) => ended(await start("", order))),
  );
  expect(crawls).toMatchObject([{ pages: 200 }, { pages: 200 }]);
  const { requests, overlaps, shortestGapMs } = web.takeRecord();
  expect([requests, overlaps, shortestGapMs >= 5]).toEqual([400, 0, true]);
});

test("the limit on pages is exact, though hosts are crawled side by side", async () => {
  const web = await madeUpWeb({ pages: 300, origins: 8 }, afterTest);
  await one.ended(await one.start(web.urlOf(0), { allowPrivate: web.origins, maxPages: 100 }));
  expect(await box.db.$count(pages, sql`origin = any(${sql.param(web.origins)})`)).toBe(100);
});

test.concurrent("a Crawl-delay that is longer than the crawl's own is kept", async () => {
  const web = await site(
    { "/robots.txt": "User-agent: *\nCrawl-delay: 0.2", "/": links("/a", "/b"), "*": "x" },
    box.defer,
  );
  await one.ended(await one.start(web.origin));
  expect(gapsOf(web).map((gap) => gap >= 200)).toEqual([true, true, true]);
});

test.concurrent.each([429, 503])(
  "a %i pauses the whole host for its Retry-After, and loses nothing",
  async (status) => {
    const web = await site({ "/": links("/a", "/b"), "/b": "b" }, box.defer);
    web.answers["/a"] = (res) => {
      web.answers["/a"] = "a";
      reply(status, { "retry-after": "3" })(res);
    };
    expect((await one.ended(await one.start(web.origin))).outcomes).toEqual({ fetched: 3 });
    expect(web.paths()).toEqual(["/", "/a", "/b", "/a"]);
    expect(gapsOf(web)[web.requests.findIndex(({ path }) => path === "/a")]).toBeGreaterThanOrEqual(3000);
  },
);

test.concurrent("a page that fails, or never ends, is tried three times and then kept as it was", async () => {
  const alone = await searches(box.defer);
  const { crawl, paths } = await alone.instance({ SEARCH_TIMEOUT_MS: "500" });
  await alone.holdBuilds();
  const web = await site({ "/": "kept" }, box.defer);
  await crawl(web.origin);
  const faults = [reply(500), (res) => res.destroy(), (res) => res.write("never ending")];
  web.answers["/"] = (res) => (faults.length > 1 ? faults.shift() : faults[0])(res);
  expect((await crawl(web.origin)).outcomes).toEqual({ failed: 1 });
  expect(await paths(web.origin, "kept")).toEqual(["/"]);
});

test.concurrent("after kill -9 the crawl resumes, and no page is lost", async () => {
  const alone = await searches(box.defer);
  const web = await madeUpWeb({ pages: 400, origins: 3, latencyMs: 5 }, box.defer);
  const script = `
    const { startService } = await import("@casebook/platform/service");
    await startService((await import("@casebook/search")).search, process.env);`;
  const child = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "--eval", script], {
    env: alone.env,
  });
  box.defer(() => child.kill("SIGKILL"));
  await until(
    "the instance",
    async () => (await alone.db.execute(sql`select from platform.instances`)).rowCount,
  );
  await alone.holdBuilds();
  const order = api.startCrawl.body.parse({ urls: [web.urlOf(0)], allowPrivate: web.origins, delayMs: 0 });
  const started = await startCrawl(alone.db, order);
  await until("some pages", async () => (await alone.db.$count(pages)) > 50);
  child.kill("SIGKILL");
  await once(child, "exit");
  expect(await alone.db.$count(pages)).toBeLessThan(400);

  // As if its leases had run out.
  await alone.db.update(hosts).set({ dueAt: sql`now()` }).where(sql`leased`);
  const { ended } = await alone.instance();
  expect(await ended(started)).toMatchObject({ endedBy: "finishing", outcomes: { fetched: 400 } });
  expect([await alone.db.$count(pages), await alone.db.$count(documents)]).toEqual([400, 400]);
});
