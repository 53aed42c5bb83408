// A crawl from its start to its end: when its queues are empty, when it meets a limit, or when it is stopped.
import { Problem, toPage } from "@casebook/platform/api";
import type { Db, Queries } from "@casebook/platform/db";
import { and, desc, eq, getTableColumns, gt, isNull, lt, type SQL, sql } from "drizzle-orm";
import type { Crawl, Order } from "../api.ts";
import { crawls, frontier } from "../schema.ts";
import { indexedThrough } from "../segments.ts";
import { admit, isDry, unvisited } from "./frontier.ts";
import { lastDocument, writing } from "./pages.ts";
import { normalize, originOf, siteOf } from "./urls.ts";

export const MAX_RUNNING = 100;

export type Row = typeof crawls.$inferSelect;
type Paging = { limit: number; cursor?: string };

/** The most URLs that a crawl queues. It stops a trap of endless redirects or errors, which adds no page. */
export const maxUrlsOf = ({ maxPages }: Pick<Row, "maxPages">) => 1000 + 10 * maxPages;

export const isOverdue = sql`ended_by is null and deadline < now()`;

export async function startCrawl(db: Db, { maxSeconds, ...order }: Order): Promise<Crawl> {
  const urls = order.urls.map((url) => normalize(url) ?? url);
  const scope = [...new Set([...urls.map(originOf), ...order.scope, ...order.allowPrivate].flatMap(siteOf))];
  const deadline = sql`now() + make_interval(secs => ${maxSeconds})`;
  return writing(db, async (tx) => {
    if ((await tx.$count(crawls, isNull(crawls.endedBy))) >= MAX_RUNNING)
      throw new Problem(429, `${MAX_RUNNING} crawls are running already.`, { retryAfterSeconds: 10 });
    const [{ id = 0 } = {}] = await tx
      .insert(crawls)
      .values({ ...order, urls, scope, deadline })
      .returning();
    const leads = urls.map((url) => ({ url, depth: 0, isSitemap: /\.xml(\.gz)?$/.test(url) }));
    const found = await admit(tx, id, leads, leads.length);
    await tx.update(crawls).set({ found }).where(eq(crawls.id, id));
    return getCrawl(tx, String(id));
  });
}

export async function end(tx: Queries, which: SQL, endedBy: Row["endedBy"]): Promise<void> {
  await tx
    .update(crawls)
    .set({ endedBy, through: lastDocument })
    .where(and(which, isNull(crawls.endedBy)));
}

/** Saves a crawl's counts, and returns whether it has now ended. When links run out, the pages known from before are next. */
export async function advance(tx: Queries, crawl: Row): Promise<boolean> {
  const room = maxUrlsOf(crawl) - crawl.found;
  const isFull = crawl.pages >= crawl.maxPages;
  const hasRunOut = !isFull && (await isDry(tx, crawl.id));
  const revisits = hasRunOut ? await admit(tx, crawl.id, await unvisited(tx, crawl), room) : 0;
  const which = eq(crawls.id, crawl.id);
  await tx
    .update(crawls)
    .set({ pages: crawl.pages, found: crawl.found + revisits, outcomes: crawl.outcomes })
    .where(which);
  const isOver = isFull || (hasRunOut && revisits === 0);
  if (isOver) await end(tx, which, isFull ? "maxPages" : room > 0 ? "finishing" : "maxUrls");
  return isOver;
}

/** An ID may have more digits than a number holds. */
const withId = (id: string) => sql`${crawls.id} = ${id}`;

export async function stopCrawl(db: Db, id: string): Promise<Crawl> {
  await writing(db, (tx) => end(tx, withId(id), "operator"));
  return getCrawl(db, id);
}

async function select(db: Queries, where: SQL | undefined, limit: number): Promise<Crawl[]> {
  const rows = await db
    .select({ ...getTableColumns(crawls), isIndexed: sql<boolean>`${crawls.through} <= ${indexedThrough}` })
    .from(crawls)
    .where(where)
    .orderBy(desc(crawls.id))
    .limit(limit);
  return rows.map(({ id, urls, endedBy, isIndexed, pages, found, outcomes, startedAt }) => {
    const state = !endedBy ? "crawling" : isIndexed ? "searchable" : "indexing";
    return {
      id: String(id),
      urls,
      state,
      endedBy,
      pages,
      found,
      outcomes,
      startedAt: startedAt.toISOString(),
    };
  });
}

export async function getCrawl(db: Queries, id: string): Promise<Crawl> {
  const [crawl] = await select(db, withId(id), 1);
  if (!crawl) throw new Problem(404, "There is no such crawl.");
  return crawl;
}

export async function listCrawls(db: Queries, { limit, cursor }: Paging) {
  return toPage(
    await select(db, cursor ? lt(crawls.id, sql`${cursor}`) : undefined, limit + 1),
    limit,
    ({ id }) => id,
  );
}

export async function listUrls(db: Queries, id: string, { limit, cursor = "" }: Paging) {
  const crawl = await getCrawl(db, id);
  const rows = await db
    .select({ url: frontier.url, outcome: frontier.outcome, reason: frontier.reason })
    .from(frontier)
    .where(and(eq(frontier.crawlId, Number(crawl.id)), gt(frontier.url, cursor)))
    .orderBy(frontier.url)
    .limit(limit + 1);
  return toPage(rows, limit, ({ url }) => url);
}
