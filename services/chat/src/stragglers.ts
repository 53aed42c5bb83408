// Finds the streams that are behind with no hint on its way, by comparing their cursors with Postgres.
import { setTimeout as sleep } from "node:timers/promises";
import { type Db, prepared } from "@casebook/platform/db";
import { type SQL, sql } from "drizzle-orm";
import type { Cursor } from "./cursor.ts";
import { conversations, inboxes } from "./schema.ts";
import type { Stream } from "./stream.ts";

const KEYS_AT_ONCE = 1000;
/** A commit shows in Postgres a moment before its hint arrives. */
const GRACE_MS = 100;

/** Of the keys that are given, each with a place, those whose `end` lies beyond it. */
const beyond = (end: SQL) =>
  prepared<{ key: string; end: number }>(sql`
    select key, reached::float8 as end
    from (
      select key, place, (${end}) as reached
      from unnest(${sql.placeholder("keys")}::bigint[], ${sql.placeholder("places")}::bigint[]) as given (key, place)
    ) as compared where reached > place`);

const INBOXES = {
  ahead: beyond(sql`select position from ${inboxes} where user_id = key`),
  placeOf: (cursor: Cursor, _userId: string) => cursor.position,
};
const LOGS = {
  ahead: beyond(sql`select version from ${conversations} where id = key`),
  placeOf: (cursor: Cursor, id: string) => cursor.versionOf(id) ?? 0,
};

type Readers = Map<string, Iterable<Stream>>;

export async function rouseStragglers(db: Db, byUser: Readers, byLog: Readers): Promise<void> {
  await Promise.all([rouse(db, byUser, INBOXES), rouse(db, byLog, LOGS)]);
}

async function rouse(db: Db, readers: Readers, { ahead, placeOf }: typeof INBOXES): Promise<void> {
  function furthestBehind(key: string) {
    let place = Number.MAX_SAFE_INTEGER;
    for (const { cursor } of readers.get(key) ?? []) place = Math.min(place, placeOf(cursor, key));
    return place;
  }
  const suspects = [];
  for (const all = [...readers.keys()]; all.length > 0; ) {
    const keys = all.splice(-KEYS_AT_ONCE);
    // Written as array literals here: the driver would quote and escape each number.
    suspects.push(...(await ahead(db, { keys: `{${keys}}`, places: `{${keys.map(furthestBehind)}}` })));
  }
  if (suspects.length > 0) await sleep(GRACE_MS);
  for (const { key, end } of suspects) {
    for (const stream of readers.get(key) ?? []) if (placeOf(stream.cursor, key) < end) void stream.catchUp();
  }
}
