// Catching up from Postgres, a page at a time: see what lies beyond the cursor, move it, and load what it
// passed. Concurrent pages share both queries, so a thousand devices that missed one message load it once.
import { type Db, prepared } from "@casebook/platform/db";
import { batched } from "@casebook/platform/flow";
import { sql } from "drizzle-orm";
import type { Entry } from "./api.ts";
import { isMember, iso } from "./columns.ts";
import { type Ahead, Cursor, type Span } from "./cursor.ts";
import { conversations, entries, inboxes, members, pointers } from "./schema.ts";

interface Wanted {
  userId: string;
  cursor: Cursor;
  limit: number;
}

export interface Page {
  items: Entry[];
  cursor: Cursor;
  more: boolean;
}

const endOfInbox = (userId: unknown) =>
  sql`coalesce((select position from ${inboxes} where user_id = ${userId}), 0)`;

const selectNow = prepared<{ now: string }>(sql`
      select concat(${endOfInbox(sql.placeholder("userId"))}, string_agg('_' || id || '-' || version, '')) as now
      from ${members} join ${conversations} on id = conversation_id where user_id = ${sql.placeholder("userId")} and large`);

export class Sync {
  readonly #db: Db;
  readonly #look = batched((wanted: Wanted[]) => lookAhead(this.#db, wanted), {
    maxWeight: 20_000,
    weigh: ({ limit }) => limit,
    maxWaiting: 100_000,
  });
  readonly #load = batched((pages: Span[][]) => load(this.#db, pages), {
    maxWeight: 2000,
    weigh: (spans) => spans.reduce((sum, span) => sum + span.count, 0),
    maxWaiting: 100_000,
  });

  constructor(db: Db) {
    this.#db = db;
  }

  async cursorAt(userId: string, text: string | undefined): Promise<Cursor> {
    if (text !== "now") return new Cursor(text);
    const rows = await selectNow(this.#db, { userId });
    return new Cursor(rows[0]?.now);
  }

  async read(userId: string, from: Cursor, limit: number): Promise<Page> {
    const cursor = new Cursor(String(from));
    const { parts, more } = cursor.advance(await this.#look({ userId, cursor, limit }), limit);
    const spans = parts.filter((part) => "after" in part);
    const loaded = spans.length > 0 ? await this.#load(spans) : undefined;
    const items = parts.flatMap((part) => ("after" in part ? (loaded?.get(nameOf(part)) ?? []) : part));
    return { items, cursor, more };
  }
}

const selectAhead = prepared<Ahead>(sql`
    select ${endOfInbox(sql`who`)}::float8 as end,
      (select coalesce(json_agg(pointer order by position), '[]') from (
        select position, conversation_id::text as "conversationId", version, count, follow, receipt
        from ${pointers} where user_id = who and position > after order by position limit most) as pointer
      ) as pointers,
      (select coalesce(json_object_agg(id, version), '{}') from ${conversations}
        where id = any(followed) and large and ${isMember(sql`id`, sql`who`)}) as logs
    from json_to_recordset(${sql.placeholder("wanted")}) as wanted (who bigint, after bigint, followed bigint[], most int)`);

/** One statement, and so one snapshot: a user who is no longer in a log has the pointer that says so. */
async function lookAhead(db: Db, wanted: Wanted[]): Promise<Ahead[]> {
  const given = wanted.map(({ userId, cursor, limit }) => ({
    who: userId,
    after: cursor.position,
    followed: cursor.followed,
    most: limit,
  }));
  return selectAhead(db, { wanted: JSON.stringify(given) });
}

const selectSpans = prepared<{ items: Entry[] }>(sql`
    select (
      select json_strip_nulls(json_agg(entry order by version)) from (
        select type, conversation_id::text as "conversationId", version, user_id::text as "userId",
          ${iso(sql`at`)} as at, seq, client_id as "clientId", text, members
        from ${entries}
        where conversation_id = span."conversationId" and version > after and version <= after + count) as entry
    ) as items
    from json_to_recordset(${sql.placeholder("spans")}) as span ("conversationId" bigint, after int, count int)`);

const nameOf = ({ conversationId, after, count }: Span) => `${conversationId} ${after} ${count}`;

async function load(db: Db, pages: Span[][]): Promise<Map<string, Entry[]>[]> {
  const spans = [...new Map(pages.flat().map((span) => [nameOf(span), span])).values()];
  const rows = await selectSpans(db, { spans: JSON.stringify(spans) });
  const loaded = new Map(spans.map((span, i) => [nameOf(span), rows[i]?.items ?? []]));
  return pages.map(() => loaded);
}
