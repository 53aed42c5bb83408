// The only place where saved content is given up, and the terms on which it is. A path's present file or folder is
// never touched.
import type { Queries } from "@casebook/platform/db";
import { sql } from "drizzle-orm";
import { journal, versions } from "./schema.ts";

export interface Terms {
  /** For each path, with the present one. */
  maxVersions: number;
  /** How long a version is kept once it has been replaced or deleted. */
  historyDays: number;
  /** How long a block goes unused before it moves to the cold store. */
  coldDays: number;
}

/** So many of a path's newest versions are never thinned out. */
const NEVER_THINNED = 10;
/** Of the versions that were made in one such span of the clock, only the last is worth keeping. */
const SPAN_SECONDS = 600;
/** How long a device can be away and still be told only what changed. */
const JOURNAL_DAYS = 90;

/**
 * Drops the versions of these paths that are too many, too old, or rapid edits of over an hour ago. Rapid edits are
 * also the first to go when there are too many, so that a busy hour cannot push out last month.
 */
export async function prune(tx: Queries, namespaceId: string, terms: Terms, of: { path: string }[]) {
  const span = (column: string) => sql`floor(extract(epoch from ${sql.raw(column)}) / ${SPAN_SECONDS})`;
  await tx.execute(sql`
    with history as (
      select path, version, replaced_at,
             row_number() over (partition by path order by version desc) > ${NEVER_THINNED}
               and ${span("created_at")} = ${span("replaced_at")} as rapid
      from ${versions} where namespace_id = ${namespaceId} and path = any(${sql.param(of.map(({ path }) => path))})),
    ranked as (select *, row_number() over (partition by path order by rapid, version desc) as rank from history)
    delete from ${versions} where namespace_id = ${namespaceId} and version = any(array(
      select version from ranked
      where replaced_at is not null and (
        rank > ${terms.maxVersions}
        or replaced_at < now() - make_interval(days => ${terms.historyDays})
        or rapid and replaced_at < now() - interval '1 hour')))`);
}

/** Keeps the newest entry, so that an idle namespace's cursors stay good. */
export async function trimJournal(db: Queries, namespaceId: string): Promise<void> {
  await db.execute(sql`
    delete from ${journal}
    where namespace_id = ${namespaceId} and created_at < now() - make_interval(days => ${JOURNAL_DAYS})
      and position < (select max(position) from ${journal} where namespace_id = ${namespaceId})`);
}

/**
 * The record of a deletion outlives the history before it, and every cursor that has not passed it. A commit's cursor
 * may not have passed what came just before that commit, so the oldest entry that is still good must be a week later.
 */
export async function forgetDeletions(
  tx: Queries,
  namespaceId: string,
  terms: Terms,
  of: { path: string }[],
) {
  await tx.execute(sql`
    delete from ${versions}
    where namespace_id = ${namespaceId} and path = any(${sql.param(of.map(({ path }) => path))})
      and kind = 'deleted' and replaced_at is null
      and created_at < now() - make_interval(days => ${Math.max(JOURNAL_DAYS, terms.historyDays) + 7})
      and created_at < (
        select created_at - interval '7 days' from ${journal}
        where namespace_id = ${namespaceId} order by position limit 1)`);
}
