// Messages as they now stand, for members only. Search reads the caller's own conversations and no index, so
// it costs a send nothing, grows with one user's history and not everyone's, and needs no spaces between words.
import { invalid, toPage } from "@casebook/platform/api";
import type { Db } from "@casebook/platform/db";
import { fold } from "@casebook/text";
import { sql } from "drizzle-orm";
import type { Message } from "./api.ts";
import { iso } from "./columns.ts";
import { type Paging, requireMember } from "./directory.ts";
import { entries, members } from "./schema.ts";

const MESSAGE = sql`
  conversation_id as "conversationId", seq, user_id as "userId", client_id as "clientId",
  coalesce(edited, text) as text, edited is not null as edited, ${iso(sql`message.at`)} as at`;

export async function history(
  db: Db,
  userId: string,
  conversationId: string,
  { limit, cursor, order }: Paging & { order: "newest" | "oldest" },
) {
  await requireMember(db, conversationId, userId);
  const beyond =
    order === "newest" ? sql`seq < ${cursor ?? 2 ** 31}::bigint` : sql`seq > ${cursor ?? 0}::bigint`;
  const { rows } = await db.execute<Message>(sql`
    select ${MESSAGE} from ${entries} as message
    where conversation_id = ${conversationId} and type = 'message' and ${beyond}
    order by seq ${order === "newest" ? sql`desc` : sql`asc`} limit ${limit + 1}`);
  return toPage(rows, limit, (last) => String(last.seq));
}

export async function search(
  db: Db,
  userId: string,
  { q, conversationId, limit, cursor }: Paging & { q: string; conversationId?: string },
) {
  const words = fold(q).match(/\S+/g);
  if (!words) throw invalid("q", "must hold something to look for");
  if (conversationId) await requireMember(db, conversationId, userId);
  const patterns = words.map((word) => `%${word.replace(/[\\%_]/g, "\\$&")}%`);
  const [ms, id, seq] = cursor?.split("_") ?? [];
  const older = cursor
    ? sql`(at, conversation_id, seq) < (${new Date(Number(ms))}, ${id}::numeric, ${seq}::bigint)`
    : sql`true`;

  // Within a conversation, seq and time go the same way, so each is read only until it could fill the page.
  const { rows } = await db.execute<Message>(sql`
    select ${MESSAGE}
    from (select conversation_id as id from ${members} where user_id = ${userId}) as mine,
      lateral (
        select * from ${entries}
        where conversation_id = id and folded like all(${sql.param(patterns)}::text[]) and ${older}
        order by seq desc limit ${limit + 1}) as message
    where ${conversationId ? sql`id = ${conversationId}` : sql`true`}
    order by message.at desc, conversation_id desc, seq desc limit ${limit + 1}`);
  return toPage(rows, limit, (last) => `${Date.parse(last.at)}_${last.conversationId}_${last.seq}`);
}
