// Reading versions: the present one of each path, a path's history, and the blocks that a version is made of.
import { BlockList, diff, ENTRY_BYTES } from "@casebook/chunking";
import { Problem, toPage } from "@casebook/platform/api";
import type { Queries } from "@casebook/platform/db";
import { type SQL, sql } from "drizzle-orm";
import { MAX_BLOCKS, type Version } from "./api.ts";
import { versions } from "./schema.ts";

interface Paging {
  limit: number;
  cursor?: string;
}

const iso = (column: SQL) => sql`to_char(${column} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;

/** `rest` follows `where`. Order by `stored.version`, the indexed column, as `version` is the converted one. */
export const versionsWhere = (namespaceId: string, rest: SQL) => sql`
  select version::float8, path, kind, size::float8, hash, executable, ${iso(sql`modified_at`)} as "modifiedAt",
         ${iso(sql`created_at`)} as "createdAt", user_id::text as "userId", device_id as "deviceId"
  from ${versions} as stored where namespace_id = ${namespaceId} and ${rest}`;

const select = async (db: Queries, namespaceId: string, rest: SQL) =>
  (await db.execute<Version>(versionsWhere(namespaceId, rest))).rows;

/** "0" is the character after the slash. */
export const isBelow = (folder: SQL) => sql`(path > ${folder} || '/' and path < ${folder} || '0')`;

/** Each path's present version, which may be a deletion. */
export async function headsOf(db: Queries, namespaceId: string, paths: string[]) {
  const rows = await select(db, namespaceId, sql`path = any(${sql.param(paths)}) and replaced_at is null`);
  return new Map(rows.map((row) => [row.path, row]));
}

export async function findVersion(db: Queries, namespaceId: string, version: number): Promise<Version> {
  const [found] = await select(db, namespaceId, sql`version = ${version}`);
  if (!found) throw new Problem(404, "There is no such version, or it is no longer kept.");
  return found;
}

export async function listFiles(
  db: Queries,
  namespaceId: string,
  { limit, cursor = "", folder, deleted }: Paging & { folder?: string; deleted: boolean },
) {
  const rows = await select(
    db,
    namespaceId,
    sql`path > ${cursor} and replaced_at is null and (${deleted} or kind <> 'deleted')
        and ${folder ? isBelow(sql`${folder}::text`) : sql`true`} order by path limit ${limit + 1}`,
  );
  return toPage(rows, limit, ({ path }) => path);
}

export async function listVersions(
  db: Queries,
  namespaceId: string,
  { path, limit, cursor = String(Number.MAX_SAFE_INTEGER) }: Paging & { path: string },
) {
  const older = sql`path = ${path} and version < ${cursor} order by stored.version desc limit ${limit + 1}`;
  return toPage(await select(db, namespaceId, older), limit, ({ version }) => String(version));
}

/** A version that is no longer kept is left out. */
export async function listsOf(db: Queries, namespaceId: string, wanted: number[]) {
  const lists = new Map<number, BlockList>();
  if (wanted.length === 0) return lists;
  const { rows } = await db.execute<{ version: number; blocks: Buffer | null }>(sql`
    select version::float8,
           case when sum(octet_length(blocks)) over () <= ${2 * MAX_BLOCKS * ENTRY_BYTES} then blocks end as blocks
    from ${versions} where namespace_id = ${namespaceId} and version = any(${sql.param(wanted)})`);
  for (const { version, blocks } of rows) {
    if (!blocks) throw TOO_MANY_BLOCKS;
    lists.set(version, new BlockList(blocks));
  }
  return lists;
}

const TOO_MANY_BLOCKS = new Problem(
  413,
  `These versions have over ${2 * MAX_BLOCKS} blocks: name fewer at once.`,
);

/** Each list in terms of its source, or whole if the source is no longer kept. */
export async function describeLists(
  db: Queries,
  namespaceId: string,
  wanted: { version: number; source?: number }[],
) {
  const named = wanted.flatMap(({ version, source }) => (source ? [version, source] : version));
  const lists = await listsOf(db, namespaceId, named);
  // Counted again, as one version may be named many times.
  if (named.reduce((sum, version) => sum + (lists.get(version)?.length ?? 0), 0) > 2 * MAX_BLOCKS)
    throw TOO_MANY_BLOCKS;
  return wanted.map(({ version, source = 0 }) => {
    const list = lists.get(version);
    return list ? diff(lists.get(source) ?? new BlockList(), list) : null;
  });
}

export async function listBlocks(
  db: Queries,
  namespaceId: string,
  version: number,
  { limit, cursor }: Paging,
) {
  const from = Math.min(Number(cursor ?? 0), MAX_BLOCKS);
  await findVersion(db, namespaceId, version);
  const { rows } = await db.execute<{ blocks: Buffer }>(sql`
    select substring(blocks from ${1 + from * ENTRY_BYTES}::int for ${(limit + 1) * ENTRY_BYTES}::int) as blocks
    from ${versions} where namespace_id = ${namespaceId} and version = ${version}`);
  return toPage([...new BlockList(rows[0]?.blocks)], limit, () => String(from + limit));
}
