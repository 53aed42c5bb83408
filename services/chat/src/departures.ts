// A user who has left seems online for three more heartbeats, and a message in that time raises no event. So
// when their last device lapses, they get one for each conversation that had something for them since its last beat.
import { type Db, type Queries, transaction } from "@casebook/platform/db";
import type { Outbox } from "@casebook/platform/events";
import { every, type Log, type Worker } from "@casebook/platform/flow";
import { sql } from "drizzle-orm";
import { type Missed, missedTopic } from "./api.ts";
import { eventFor } from "./missed.ts";
import { conversations, entries, heartbeats, members } from "./schema.ts";

const CHECK_MS = 5000;
const DEVICES_AT_ONCE = 100;
/** How many of a conversation's latest messages are looked at. */
const REACH = 1000;
/** For the last write that took the user for online to commit. */
const GRACE = sql`interval '5 seconds'`;
/** A delivery can trail its commit, and a message's time its transaction's. Telling twice beats never. */
const SLACK = sql`interval '2 seconds'`;

export function departures(db: Db, outbox: Outbox, log: Log): Worker {
  async function catchUp() {
    while (await transaction(db, (tx) => seeOff(tx, outbox)));
  }
  return { ...every(CHECK_MS, "Telling those who have left", log, catchUp), catchUp };
}

/** Returns whether there may be more. */
async function seeOff(tx: Queries, outbox: Outbox): Promise<boolean> {
  const { rows: lapsed } = await tx.execute(sql`
    update ${heartbeats} set present = false
    where (user_id, device_id) in (
      select user_id, device_id from ${heartbeats} where present and online_until < now() - ${GRACE}
      limit ${DEVICES_AT_ONCE} for update skip locked)
    returning user_id as who, online_until as until`);
  if (lapsed.length === 0) return false;

  // A device that was heard from later has had these messages, or will see its user off in its turn.
  const { rows } = await tx.execute<Missed>(sql`
    with gone as (
      select who, max(seen_at) - ${SLACK} as since, max(until) + ${SLACK} as until
      from json_to_recordset(${JSON.stringify(lapsed)}) as lapsed (who bigint, until timestamptz)
        join ${heartbeats} on user_id = who
      group by who having max(until) = max(online_until))
    select id as "conversationId", array[who::text] as "recipientIds", last.*
    from gone join ${members} on user_id = who
      join ${conversations} as conversation on id = conversation_id and active_at >= since,
      lateral (
        select (count(*) over ())::int as count, seq, user_id as "senderId", coalesce(edited, text) as preview
        from ${entries}
        where conversation_id = id and seq > greatest(delivered, conversation.seq - ${REACH})
          and type = 'message' and text is not null and user_id <> who and at between since and until
        order by seq desc limit 1) as last`);
  await outbox.add(tx, missedTopic, rows.flatMap(eventFor));
  return lapsed.length === DEVICES_AT_ONCE;
}
