// What crawls have stored. A page is a URL and the hash of its content. Each different content is one document, whose raw
// bytes go into a blob together with the rest of its batch. A document that no page has any more is dropped.
import { randomUUID } from "node:crypto";
import { buffer } from "node:stream/consumers";
import type { Blobs } from "@casebook/platform/blobs";
import { type Db, lockAll, type Queries, transaction } from "@casebook/platform/db";
import { eq, type SQL, sql } from "drizzle-orm";
import { control, documents, pages } from "../schema.ts";
import { originOf } from "./urls.ts";

const FOLDER = "pages";
const FORGOTTEN_AT_ONCE = 2000;

export interface Page {
  url: string;
  depth: number;
  etag?: string | null;
  lastModified?: string | null;
  robotsTag?: string | null;
  /** In hexadecimal. */
  hash: string;
  raw: Buffer;
  contentType: string;
  title: string;
  text: string;
}

export const lastDocument = sql`(select coalesce(max(id), 0) from ${documents})`.mapWith(Number);

/**
 * Every write of the crawler goes through here, in batches, one at a time. That keeps page limits exact and contents
 * single, and makes documents commit in the order of their IDs, so that a segment can be a range of them.
 */
export const writing = <T>(db: Db, work: (tx: Queries) => Promise<T>): Promise<T> =>
  transaction(db, async (tx) => {
    await lockAll(tx, ["search.crawler"]);
    return work(tx);
  });

export async function storePages(tx: Queries, blobs: Blobs, fetched: Page[]): Promise<void> {
  if (fetched.length === 0) return;
  const rows = fetched.map(({ raw, title, text, ...page }) => ({ ...page, origin: originOf(page.url) }));
  // The query sees the tables as they were before the insert.
  const { rows: before } = await tx.execute<{ url: string; isNew: boolean; left: string | null }>(sql`
    with given as (
      select url, origin, depth, decode(hash, 'hex') as hash, etag, "lastModified", "robotsTag"
      from json_to_recordset(${JSON.stringify(rows)})
        as given (url text, origin text, depth int, hash text, etag text, "lastModified" text, "robotsTag" text)),
    stored as (
      insert into ${pages} (url, origin, depth, hash, etag, last_modified, robots_tag) select * from given
      on conflict (url) do update set depth = excluded.depth, hash = excluded.hash, etag = excluded.etag,
        last_modified = excluded.last_modified, robots_tag = excluded.robots_tag)
    select url, (select true from ${documents} where hash = given.hash) is null as "isNew",
           (select encode(nullif(hash, given.hash), 'hex') from ${pages} where url = given.url) as left
    from given`);

  const fresh = new Map<string, Page>();
  const withNewContent = new Set(before.flatMap(({ url, isNew }) => (isNew ? url : [])));
  for (const page of fetched)
    if (withNewContent.has(page.url) && !fresh.has(page.hash)) fresh.set(page.hash, page);
  await addDocuments(tx, blobs, [...fresh.values()]);
  await leave(
    tx,
    before.flatMap(({ url, left }) => (left ? { url, hash: left } : [])),
    lastDocument,
  );
}

async function addDocuments(tx: Queries, blobs: Blobs, fresh: Page[]): Promise<void> {
  if (fresh.length === 0) return;
  const pack = `${FOLDER}/${randomUUID()}`;
  let end = 0;
  const rows = fresh.map(({ hash, url, title, text, contentType, raw }) => {
    end += raw.length;
    return { hash, url, title, text, contentType, start: end - raw.length, bytes: raw.length };
  });
  await blobs.put(pack, Buffer.concat(fresh.map(({ raw }) => raw)));
  await tx.execute(sql`
    insert into ${documents} (hash, url, title, text, pack, start, bytes, content_type)
    select decode(hash, 'hex'), url, title, text, ${pack}, start, bytes, "contentType"
    from json_to_recordset(${JSON.stringify(rows)})
      as given (hash text, url text, title text, text text, start int, bytes int, "contentType" text)`);
}

export async function dropPages(tx: Queries, urls: string[]): Promise<void> {
  if (urls.length === 0) return;
  const { rows } = await tx.execute<{ url: string; hash: string }>(sql`
    delete from ${pages} where url = any(${sql.param(urls)}::text[]) returning url, encode(hash, 'hex') as hash`);
  await leave(tx, rows, sql`0`);
}

/** These URLs no longer have these contents. A document goes by another of its URLs, or else is dropped. */
async function leave(tx: Queries, left: { url: string; hash: string }[], after: SQL): Promise<void> {
  if (left.length === 0) return;
  const { rowCount } = await tx.execute(sql`
    update ${documents} set url = coalesce(heir, documents.url),
      hash = case when heir is not null then documents.hash end,
      dropped_after = case when heir is null then ${after} end
    from json_to_recordset(${JSON.stringify(left)}) as given (url text, hash text),
      lateral (select min(url) as heir from ${pages} where hash = decode(given.hash, 'hex')) as others
    where documents.hash = decode(given.hash, 'hex') and documents.url = given.url`);
  if (rowCount) await tx.update(control).set({ version: sql`version + 1`, layout: sql`layout + 1` });
}

/** Returns how many pages the origin had. */
export async function forget(db: Db, origin: string): Promise<number> {
  for (let total = 0; ; ) {
    const dropped = await writing(db, async (tx) => {
      const some = await tx
        .select({ url: pages.url })
        .from(pages)
        .where(eq(pages.origin, origin))
        .limit(FORGOTTEN_AT_ONCE);
      await dropPages(
        tx,
        some.map(({ url }) => url),
      );
      return some.length;
    });
    total += dropped;
    if (dropped < FORGOTTEN_AT_ONCE) return total;
  }
}

/** A page as it was sent, or undefined if its blob has been lost. */
export async function readRaw(
  blobs: Blobs,
  { pack, start, bytes }: { pack: string; start: number; bytes: number },
): Promise<Buffer | undefined> {
  if (bytes === 0) return Buffer.alloc(0);
  const stream = await blobs.read(pack, { start, end: start + bytes - 1 });
  const raw = stream && (await buffer(stream));
  return raw?.length === bytes ? raw : undefined;
}
