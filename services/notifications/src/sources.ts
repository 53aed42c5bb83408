// Other services' events become notifications. Each is posted in the transaction that records its event as handled,
// so an event that comes twice notifies once.
import { repeatedSignIns } from "@casebook/accounts/api";
import { type Missed, missedTopic } from "@casebook/chat/api";
import { sharesTopic } from "@casebook/drive/api";
import { mentionsTopic } from "@casebook/feed/api";
import type { Topic } from "@casebook/platform/api";
import type { Queries } from "@casebook/platform/db";
import type { Events } from "@casebook/platform/events";
import type { Users } from "@casebook/platform/identity";
import { sql } from "drizzle-orm";
import { CHANNELS } from "./api.ts";
import { together } from "./channels.ts";
import { newId, type Post } from "./post.ts";
import { told } from "./schema.ts";
import { type BuiltIn, render, type Values, wordingOf } from "./templates.ts";

const AT_ONCE = 1000;

interface News {
  userId: string;
  values: Values;
}

export function sources(events: Events, users: Users, post: Post) {
  function source<Data>(
    topic: Topic<Data>,
    kind: BuiltIn,
    read: (all: Data[], tx: Queries) => News[] | Promise<News[]>,
  ) {
    return events.consume(topic, `notifications.${kind}`, async (tx, batch) => {
      const template = await wordingOf(tx, kind);
      const news = await read(
        batch.map(({ data }) => data),
        tx,
      );
      // Inboxes are locked in the order of their users, across all the statements.
      news.sort((a, b) => Number(BigInt(a.userId) - BigInt(b.userId)));
      for (let from = 0; from < news.length; from += AT_ONCE) {
        const drafts = news.slice(from, from + AT_ONCE).map(({ userId, values }) => ({
          id: newId(),
          userId,
          kind,
          channels: CHANNELS,
          ...render(template, values),
        }));
        await post(tx, drafts);
      }
    });
  }

  async function chatNews(all: Missed[], tx: Queries): Promise<News[]> {
    const senders = await users.byId(all.map(({ senderId }) => senderId));
    const news: News[][] = [];
    const untold = await notYetTold(tx, all);
    for (const [i, { count, senderId, preview }] of all.entries()) {
      const messages = count === 1 ? "1 new message" : `${count} new messages`;
      const values = { messages, sender: senders.get(senderId)?.handle ?? "someone", text: preview };
      news.push((untold.get(i) ?? []).map((userId) => ({ userId, values })));
    }
    return news.flat();
  }

  return together([
    source(missedTopic, "chat", chatNews),
    source(mentionsTopic, "mention", (all) =>
      all.map(({ userId, author, text }) => ({ userId, values: { author: author.handle, text } })),
    ),
    source(sharesTopic, "share", (all) =>
      all.map(({ userId, ownerHandle, name, role }) => ({
        userId,
        values: { owner: ownerHandle, folder: name, role },
      })),
    ),
    source(repeatedSignIns, "sign-in", (all) =>
      all.map(({ userId, device, at }) => ({ userId, values: { device, time: new Date(at).toUTCString() } })),
    ),
  ]);
}

/** Chat's events may overlap. For each, by its place in the list, returns those to whom it brings a later message. */
async function notYetTold(tx: Queries, all: Missed[]): Promise<Map<number, string[]>> {
  const { rows } = await tx.execute<{ place: number; userIds: string[] }>(sql`
    with missed as (
      select place::int - 1 as place, conversation_id, seq, user_id,
             max(seq) over (partition by user_id, conversation_id order by place rows unbounded preceding exclude current row) as before
      from rows from (json_to_recordset(${JSON.stringify(all)}) as ("conversationId" bigint, seq bigint, "recipientIds" bigint[]))
        with ordinality as event (conversation_id, seq, user_ids, place), unnest(user_ids) as user_id),
    noted as (
      insert into ${told} (user_id, conversation_id, seq)
      select user_id, conversation_id, max(seq) from missed group by 1, 2 order by 1, 2
      on conflict (user_id, conversation_id) do update
        set seq = greatest(told.seq, excluded.seq), expires_at = excluded.expires_at)
    select place, array_agg(user_id::text) as "userIds"
    from missed left join ${told} using (user_id, conversation_id)
    where missed.seq > greatest(before, told.seq, 0) group by place`);
  return new Map(rows.map(({ place, userIds }) => [place, userIds]));
}
