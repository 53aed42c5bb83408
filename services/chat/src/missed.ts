// Events for those who had no device online. A small group's commit with the message. In a large group, looking
// at every member would undo the point of the log, so a worker does it once for a few seconds' messages.
import { type Db, type Queries, transaction } from "@casebook/platform/db";
import type { Outbox } from "@casebook/platform/events";
import { every, type Log, type Worker } from "@casebook/platform/flow";
import { sql } from "drizzle-orm";
import { type Missed, missedTopic } from "./api.ts";
import { isOnline } from "./columns.ts";
import type { Run } from "./conversation.ts";
import { conversations, entries, members } from "./schema.ts";

const DIGEST_MS = 5000;

export function eventFor({ preview, ...missed }: Missed) {
  const data = { ...missed, preview: /^.{0,100}/su.exec(preview)?.[0] ?? "" };
  return data.recipientIds.length > 0 ? [{ key: data.conversationId, data }] : [];
}

export function missedIn(runs: Run[], offline: Set<string>) {
  return runs.flatMap(({ conversationId, entries, inboxes }) => {
    const away = inboxes.filter((userId) => offline.has(userId));
    return (away.length > 0 ? entries : []).flatMap((entry) => {
      if (entry.type !== "message") return [];
      const { seq, userId: senderId, text: preview = "" } = entry;
      const recipientIds = away.filter((userId) => userId !== senderId);
      return eventFor({ conversationId, recipientIds, count: 1, seq, senderId, preview });
    });
  });
}

export function digests(db: Db, outbox: Outbox, log: Log): Worker {
  async function catchUp() {
    const { rows } = await db.execute<{ id: string }>(
      sql`select id from ${conversations} where large and announced < seq`,
    );
    for (const { id } of rows) await transaction(db, (tx) => digest(tx, outbox, id));
  }
  return { ...every(DIGEST_MS, "Telling large groups' offline members", log, catchUp), catchUp };
}

async function digest(tx: Queries, outbox: Outbox, id: string): Promise<void> {
  const { rows } = await tx.execute<{ announced: number }>(
    sql`select announced from ${conversations} where id = ${id} for no key update`,
  );
  const news = sql`conversation_id = ${id} and seq > ${rows[0]?.announced} and type = 'message' and text is not null`;
  const last = await tx.execute<Missed>(sql`
    with done as (update ${conversations} set announced = seq where id = ${id})
    select conversation_id as "conversationId", seq, user_id as "senderId", coalesce(edited, text) as preview,
      (select count(*)::int from ${entries} where ${news}) as count,
      array(
        select user_id::text from ${members} as member
        where conversation_id = ${id} and user_id <> last.user_id and read < last.seq
          and not ${isOnline(sql`member.user_id`)}) as "recipientIds"
    from (select * from ${entries} where ${news} order by seq desc limit 1) as last`);
  await outbox.add(tx, missedTopic, last.rows.flatMap(eventFor));
}
