// What changed after a cursor. Versions are numbered under a lock, so they commit in order and "after" skips none.
// A cursor also names the newest commit that its holder has seen, by a random ID. A server that was restored from a
// backup numbers new commits as it did the lost ones, but cannot repeat their IDs: it answers 410, never silence.
import { randomBytes } from "node:crypto";
import { Problem } from "@casebook/platform/api";
import type { Queries } from "@casebook/platform/db";
import { sql } from "drizzle-orm";
import type { Version } from "./api.ts";
import { journal } from "./schema.ts";
import { versionsWhere } from "./versions.ts";

type Entry = { position: number; nonce: string };

/** Its holder has all versions up to `after`, and knows of none later than the entry. */
export type Cursor = Entry & { after: number };

export const spell = ({ after, position, nonce }: Cursor) => `${after}.${position}.${nonce}`;

export function readCursor(text: string): Cursor {
  const [after, position, nonce = ""] = text.split(".");
  return { after: Number(after), position: Number(position), nonce };
}

export async function append(tx: Queries, namespaceId: string, position: number): Promise<Entry> {
  const nonce = randomBytes(8).toString("hex");
  await tx.insert(journal).values({ namespaceId: BigInt(namespaceId), position, nonce });
  return { position, nonce };
}

/** The newest entry, and the versions that `also` selects, as of one moment. Throws a 410 for an unknown cursor. */
export async function readJournal(
  db: Queries,
  namespaceId: string,
  cursor?: Cursor,
  also = sql`select where false`,
) {
  const { rows } = await db.execute<Entry & { known: string | null; items: Version[] }>(sql`
    select position::float8, nonce,
           (select nonce from ${journal}
            where namespace_id = ${namespaceId} and position = ${cursor?.position ?? 0}) as known,
           (select coalesce(json_agg(item), '[]') from (${also}) as item) as items
    from ${journal} as entry where namespace_id = ${namespaceId} order by entry.position desc limit 1`);
  const [head] = rows;
  if (head && (!cursor || (cursor.nonce === head.known && cursor.after <= cursor.position))) return head;
  throw new Problem(410, "The cursor is too old, or the server was restored since: read again without one.");
}

/** Only each path's present version: a device that was away has no use for those in between. */
export async function changesAfter(
  db: Queries,
  namespaceId: string,
  text: string | undefined,
  limit: number,
) {
  const cursor = text === undefined ? undefined : readCursor(text);
  const newer = sql`version > ${cursor?.after ?? 0} and replaced_at is null order by stored.version limit ${limit + 1}`;
  const { items, ...head } = await readJournal(db, namespaceId, cursor, versionsWhere(namespaceId, newer));
  const last = items.length > limit ? items[limit - 1] : undefined;
  const reached = spell({ ...head, after: last?.version ?? head.position });
  return { items: items.slice(0, limit), next: last ? reached : null, cursor: reached };
}
