// Turns drafts into notifications. One statement puts each in its user's inbox, charges the rate limit, and queues
// a delivery for each of the user's addresses, so a notification is either all there or not at all.
import { randomUUID } from "node:crypto";
import { afterCommit, prepared, type Queries } from "@casebook/platform/db";
import { sql } from "drizzle-orm";
import type { Channel, Wording } from "./api.ts";
import { isOff } from "./preferences.ts";
import { isUsable } from "./reach.ts";
import { contacts, deliveries, inboxes, messages } from "./schema.ts";

export interface Draft extends Wording {
  id: string;
  userId: string;
  senderId?: string;
  kind: string;
  url?: string;
  channels: readonly Channel[];
}

export type Post = (tx: Queries, drafts: Draft[]) => Promise<void>;
/** Tells a channel's workers of deliveries that have committed. */
export type Announce = (channel: Channel, deliveries: number) => void;

/** A UUIDv7. It starts with the time, so that new rows land together at the end of an index. */
export function newId(): string {
  const time = Date.now().toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

export function poster(perHour: number, sandboxed: Channel[], announce: Announce): Post {
  const limit = sql.raw(String(perHour));
  const insert = prepared<{ channel: Channel; count: number }>(sql`
    with drafts as (
      select draft.*, reach.*, row_number() over theirs as nth,
             count(*) filter (where wanted) over theirs as nth_wanted
      from rows from (json_to_recordset(${sql.placeholder("drafts")}) as (
          id uuid, "userId" bigint, "senderId" bigint, kind text, subject text, body text, url text, channels text[]))
        with ordinality as draft (id, user_id, sender_id, kind, subject, body, url, channels, place),
        -- What the user has turned off will be skipped when its turn comes, and so uses up no token.
        lateral (
          select array_agg(contact.id) as contact_ids, array_agg(channel) as contact_channels,
                 bool_or(not ${isOff(sql`draft.user_id`, sql`contact.channel`, sql`draft.kind`)}) as wanted
          from ${contacts} as contact
          where user_id = draft.user_id and channel = any(channels) and verified and ${isUsable(sandboxed)}) as reach
      window theirs as (partition by user_id order by place)),
    totals as (select user_id, max(nth) as added, least(max(nth_wanted), ${limit}) as asked from drafts group by user_id),

    -- Sorted, so that two batches with the same users wait for each other and do not deadlock.
    charged as (
      insert into ${inboxes} as inbox (user_id, last_seq, granted, tokens)
      select user_id, added, asked, ${limit} - asked from totals order by user_id
      on conflict (user_id) do update set
        last_seq = inbox.last_seq + excluded.last_seq,
        (granted, tokens, filled_at) = (
          select least(excluded.granted, floor(held)), held - least(excluded.granted, floor(held)), greatest(now(), inbox.filled_at)
          from least(${limit}, inbox.tokens + ${limit} * greatest(0, date_part('epoch', now() - inbox.filled_at)) / 3600) as held)
      returning user_id, last_seq, granted),
    numbered as (
      select drafts.*, last_seq - added + nth as seq, wanted and nth_wanted > granted as held_back
      from drafts join totals using (user_id) join charged using (user_id)),

    stored as (
      insert into ${messages} (id, user_id, seq, sender_id, kind, subject, body, url, channels)
      select id, user_id, seq, sender_id, kind, subject, body, url, channels from numbered),
    queued as (
      insert into ${deliveries} (id, message_id, user_id, contact_id, channel, state, due_at)
      select (left(id::text, 15) || substr(gen_random_uuid()::text, 16))::uuid, id, user_id, contact_id, channel,
             case when held_back then 'skipped' else 'queued' end, case when not held_back then now() end
      from numbered, unnest(contact_ids, contact_channels) as address (contact_id, channel)
      returning channel, due_at)
    select channel, count(*)::int from queued where due_at is not null group by channel`);

  return async (tx, drafts) => {
    if (drafts.length === 0) return;
    const queued = await insert(tx, { drafts: JSON.stringify(drafts) });
    for (const { channel, count } of queued) afterCommit(tx, () => announce(channel, count));
  };
}
