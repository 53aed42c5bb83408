// The frontier: every URL that a crawl has found, in one table. In front, a URL joins the queue of its priority, which is
// its depth, so a crawl goes breadth first. Behind, each host takes from those queues in order, through its own part of
// an index. A URL leaves its queue only in the transaction that stores what became of it, so none is ever lost.
import { prepared, type Queries } from "@casebook/platform/db";
import { sql } from "drizzle-orm";
import type { Outcome } from "../api.ts";
import { crawls, documents, frontier, hosts, pages } from "../schema.ts";
import { hostOf } from "./urls.ts";

/** Known pages that no link has led to come after every depth. */
const LAST_PRIORITY = 1_000_000;
const URLS_AT_ONCE = 5000;

/** A URL on its way in. */
export interface Lead {
  url: string;
  depth: number;
  isSitemap?: boolean;
  redirects?: number;
  priority?: number;
}

/** A URL at the head of a queue, and the page that it held before, if any. */
export interface Entry extends Required<Lead> {
  crawlId: number;
  /** How many more pages its crawl may store. */
  room: number;
  attempts: number;
  known: {
    etag: string | null;
    lastModified: string | null;
    robotsTag: string | null;
    pack: string;
    start: number;
    bytes: number;
    contentType: string;
  } | null;
}

const value = sql.placeholder;

const readQueue = prepared<Entry>(sql`
  select head.*, (
    select json_build_object('etag', etag, 'lastModified', last_modified, 'robotsTag', robots_tag,
                             'pack', pack, 'start', start, 'bytes', bytes, 'contentType', content_type)
    from ${pages} join ${documents} using (hash) where pages.url = head.url) as known
  from (
    select id::float8 as "crawlId", max_pages - crawls.pages as room,
           url, depth, priority, is_sitemap as "isSitemap", redirects, attempts
    from ${crawls}, lateral (
      select * from ${frontier} where crawl_id = crawls.id and host = ${value("host")} and outcome is null
      order by priority, position limit ${value("limit")}) as queue
    where ended_by is null order by priority, position limit ${value("limit")}) as head`);

/** The next URLs of a host, all of one crawl. */
export async function queueOf(db: Queries, host: string, limit: number): Promise<Entry[]> {
  const rows = await readQueue(db, { host, limit });
  return rows.filter(({ crawlId }) => crawlId === rows[0]?.crawlId);
}

export async function alreadyFound(db: Queries, crawlId: number, urls: string[]): Promise<string[]> {
  // One probe for each URL, whatever the planner believes of a table that is growing so fast.
  const { rows } = await db.execute<{ url: string }>(sql`
    select given as url from json_array_elements_text(${JSON.stringify(urls)}) as given,
      lateral (select from ${frontier} where crawl_id = ${crawlId} and url = given limit 1) as found`);
  return rows.map(({ url }) => url);
}

/** Queues those that are new, up to `room` of them, and returns how many. */
export async function admit(tx: Queries, crawlId: number, leads: Lead[], room: number): Promise<number> {
  let admitted = 0;
  for (let from = 0; from < leads.length && admitted < room; ) {
    const rows = leads
      .slice(from, from + Math.min(URLS_AT_ONCE, room - admitted))
      .map((lead) => ({ ...lead, host: hostOf(lead.url) }));
    const { rowCount } = await tx.execute(sql`
      insert into ${frontier} (crawl_id, url, host, priority, depth, is_sitemap, redirects)
      select ${crawlId}, url, host, coalesce(priority, depth), depth, "isSitemap" is true, coalesce(redirects, 0)
      from json_to_recordset(${JSON.stringify(rows)})
        as given (url text, host text, priority int, depth int, "isSitemap" boolean, redirects int)
      on conflict do nothing`);
    admitted += rowCount ?? 0;
    from += rows.length;
  }
  if (admitted > 0) await rouse(tx, [...new Set(leads.map(({ url }) => hostOf(url)))]);
  return admitted;
}

/** Makes due those of these hosts that are idle and have a queue. One that is resting keeps its time. */
export async function rouse(tx: Queries, names: string[]): Promise<void> {
  await tx.execute(sql`
    with wanted as (
      select name from unnest(${sql.param(names)}::text[]) as name
      where not exists (select from ${hosts} where host = name and due_at is not null) and exists (
        select from ${crawls}, lateral (
          select from ${frontier} where crawl_id = crawls.id and host = name and outcome is null limit 1) as queue
        where ended_by is null))
    insert into ${hosts} (host, due_at) select name, now() from wanted
    on conflict (host) do update set due_at = now()`);
}

/** A URL with no outcome is to be tried again, from the back of its queue. */
export async function settle(
  tx: Queries,
  crawlId: number,
  settled: { url: string; outcome: Outcome | null; reason?: string }[],
): Promise<void> {
  const rows = settled.map(({ url, outcome, reason }) => ({ url, outcome, reason }));
  await tx.execute(sql`
    update ${frontier} set outcome = given.outcome, reason = given.reason, attempts = attempts + 1, position = default
    from json_to_recordset(${JSON.stringify(rows)}) as given (url text, outcome text, reason text),
      lateral (select ctid from ${frontier} where crawl_id = ${crawlId} and url = given.url limit 1) as found
    where frontier.ctid = found.ctid`);
}

export async function isDry(tx: Queries, crawlId: number): Promise<boolean> {
  const { rows } = await tx.execute(sql`
    select from ${frontier} where crawl_id = ${crawlId} and outcome is null order by host limit 1`);
  return rows.length === 0;
}

/** Some of the pages in a crawl's scope that an earlier one stored, and that this one has not come to. */
export async function unvisited(
  tx: Queries,
  { id, scope, maxDepth }: typeof crawls.$inferSelect,
): Promise<Lead[]> {
  const { rows } = await tx.execute<{ url: string; depth: number }>(sql`
    select url, depth from ${pages}
    where origin = any(${sql.param(scope)}::text[]) and depth <= ${maxDepth}
      and (select true from ${frontier} where crawl_id = ${id} and url = pages.url) is null
    limit ${URLS_AT_ONCE}`);
  return rows.map((row) => ({ ...row, priority: LAST_PRIORITY }));
}
