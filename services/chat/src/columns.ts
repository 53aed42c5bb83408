// Pieces of SQL that several queries share.
import { type SQL, sql } from "drizzle-orm";
import { heartbeats, members } from "./schema.ts";

/** A time as `toISOString` writes it, so that an entry reads the same from Postgres as it did live. */
export const iso = (time: SQL) => sql`to_char(${time} at time zone 'utc', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;

// These two are scalar subqueries, which Postgres always runs as one index lookup for each row. Given EXISTS,
// it may choose to read the whole table.
export const isOnline = (userId: SQL) => sql`
  (select true from ${heartbeats} as beat where beat.user_id = ${userId} and online_until > now() limit 1) is not null`;

export const isMember = (conversationId: SQL | string, userId: SQL | string) => sql`
  (select true from ${members} as own where own.conversation_id = ${conversationId} and own.user_id = ${userId}) is not null`;
