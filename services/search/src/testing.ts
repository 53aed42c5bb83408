// Search for tests: instances in this process that share one sandbox, and sites on loopback for them to crawl.
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import { connect } from "@casebook/platform/api";
import { Blobs } from "@casebook/platform/blobs";
import { type Defer, until } from "@casebook/platform/flow";
import { scratchDirectory } from "@casebook/platform/servers";
import { afterTest, sandbox } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import type { z } from "zod";
import { listen, originAt } from "../labs/site.ts";
import { api } from "./api.ts";
import { search } from "./index.ts";
import { planAddition, planMerge } from "./indexer.ts";
import { chores } from "./schema.ts";
import { writeSegment } from "./segments.ts";

type Answer = string | ((res: ServerResponse, req: IncomingMessage) => void);

/** A string is a page of HTML. `answers` may be changed later, and "*" answers for any other path. */
export async function site(answers: Record<string, Answer>, defer = afterTest) {
  const requests: { path: string; atMs: number }[] = [];
  const port = await listen((req, res) => {
    const path = req.url ?? "";
    requests.push({ path, atMs: performance.now() });
    const answer = answers[path] ?? (path === "/robots.txt" ? undefined : answers["*"]) ?? reply(404);
    (typeof answer === "string" ? reply(200, {}, answer) : answer)(res, req);
  }, defer);
  const paths = () => requests.map(({ path }) => path).filter((path) => path !== "/robots.txt");
  return { origin: originAt(port), answers, requests, paths };
}

export const reply =
  (status: number, headers = {}, body: string | Buffer = "") =>
  (res: ServerResponse) =>
    void res.writeHead(status, { "content-type": "text/html", ...headers }).end(body);

export const links = (...hrefs: string[]) => hrefs.map((href) => `<a href="${href}"></a>`).join("");

export async function searches(defer?: Defer) {
  const box = await sandbox(defer);
  const operatorToken = await box.token({ operator: true });
  const blobs = await Blobs.open(join(box.env.CASEBOOK_BLOBS, box.env.CASEBOOK_NAMESPACE, "search"));
  const directory = scratchDirectory(box.defer);

  /** Adds a segment, and does any merges that it calls for, in this process. */
  async function index(): Promise<void> {
    for (const planner of [planAddition, planMerge])
      for (let plan = await planner(box.db); plan; plan = await planner(box.db))
        await writeSegment(box.db, blobs, plan, directory);
  }

  async function instance(settings: NodeJS.ProcessEnv = {}) {
    const running = await box.start(search, settings);
    const [anyone, operate] = [connect(running.url), connect(running.url, operatorToken)];
    const find = async (q: string) => (await anyone(api.search, { query: { q, limit: 1000 } })).items;
    const start = (origin: string, order: Partial<z.input<typeof api.startCrawl.body>> = {}) =>
      operate(api.startCrawl, { body: { urls: [origin], allowPrivate: [origin], delayMs: 0, ...order } });
    const ended = ({ id }: { id: string }) =>
      until("the crawl's end", async () => {
        const crawl = await operate(api.getCrawl, { params: { id } });
        return crawl.endedBy ? crawl : undefined;
      });
    return {
      ...running,
      anyone,
      operate,
      find,
      start,
      ended,
      /** The paths of this origin's results, sorted. */
      paths: async (origin: string, q: string) =>
        (await find(q))
          .flatMap(({ url }) => (url.startsWith(`${origin}/`) ? url.slice(origin.length) : []))
          .sort(),
      /** Crawls to the end, and indexes in this process. */
      async crawl(...order: Parameters<typeof start>) {
        const crawl = await ended(await start(...order));
        await index();
        const { items } = await operate(api.listUrls, { params: crawl, query: { limit: 1000 } });
        const fates = Object.fromEntries(
          items.map(({ url, outcome }) => [url.replace(order[0], ""), outcome]),
        );
        return { ...crawl, fates, items };
      },
    };
  }

  return {
    ...box,
    blobs,
    operatorToken,
    instance,
    index,
    /** Keeps the instances from building segments. A process for each would be slow. */
    holdBuilds: () => box.db.update(chores).set({ dueAt: null }),
    allowBuilds: () => box.db.update(chores).set({ dueAt: sql`now()` }),
  };
}
