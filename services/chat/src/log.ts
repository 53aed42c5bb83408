// Stores what a conversation's rules decided. Its counters move only under its lock, and with the entries that
// they number, so they leave no gap.
import { invalid } from "@casebook/platform/api";
import { prepared, type Queries } from "@casebook/platform/db";
import { fold } from "@casebook/text";
import { sql } from "drizzle-orm";
import type { Conversation } from "./conversation.ts";
import { conversations, entries, members } from "./schema.ts";

/** Each one adds to the cursor of every device of the user, and a cursor must fit in a URL. */
const MAX_LARGE_GROUPS = 200;

const entriesOf = ({ runs }: Conversation) => runs.flatMap((run) => (run.version ? run.entries : []));

const insertEntries = prepared(sql`
    with appended as (
      insert into ${entries} (conversation_id, version, type, user_id, at, seq, client_id, text, folded, members)
      select * from json_to_recordset(${sql.placeholder("added")}) as added (
        "conversationId" bigint, version int, type text, "userId" bigint, at timestamptz,
        seq int, "clientId" text, text text, folded text, members json))
    update ${conversations} as old
    set large = head.large, size = head.size, version = head.version, seq = head.seq, active_at = "activeAt",
      announced = coalesce(head.announced, old.announced)
    from json_to_recordset(${sql.placeholder("heads")}) as head (
      id bigint, large boolean, size int, version int, seq int, announced int, "activeAt" timestamptz)
    where old.id = head.id and old.id = any(${sql.placeholder("ids")})`);

export async function append(tx: Queries, changed: Conversation[]): Promise<void> {
  const grown = changed.filter(({ runs }) => runs.some((run) => run.version));
  if (grown.length === 0) return;
  const added = grown
    .flatMap(entriesOf)
    .map((entry) => (entry.type === "message" ? { folded: fold(entry.text ?? ""), ...entry } : entry));
  const heads = grown.map(({ head, runs }) => {
    // Offline members are told of a small group's messages in this transaction.
    const announced = runs
      .flatMap((run) => (run.followed ? [] : run.entries))
      .findLast((entry) => entry.type === "message");
    return { announced: announced?.seq, ...head };
  });
  const ids = heads.map((head) => head.id);
  await insertEntries(tx, { added: JSON.stringify(added), heads: JSON.stringify(heads), ids });
}

/** An edit shows in the message's own row, for history and search. A delete erases its every text. */
export async function revise(tx: Queries, changed: Conversation[]): Promise<void> {
  const latest = new Map<string, object>();
  for (const entry of changed.flatMap(entriesOf)) {
    if (entry.type !== "edit" && entry.type !== "delete") continue;
    const { conversationId: id, seq } = entry;
    const text = entry.type === "edit" ? entry.text : undefined;
    latest.set(`${id} ${seq}`, { id, seq, text, folded: text && fold(text) });
  }
  if (latest.size === 0) return;
  await tx.execute(sql`
    update ${entries} as old
    set text = case when new.text is not null then old.text end, edited = new.text, folded = new.folded
    from json_to_recordset(${JSON.stringify([...latest.values()])}) as new (id bigint, seq int, text text, folded text)
    where old.conversation_id = new.id and old.seq = new.seq and (type = 'message' or new.text is null)`);
}

/** Stores who has come and gone, and how far each has marked. What came before a member counts as read. */
export async function seat(tx: Queries, changed: Conversation[]): Promise<void> {
  const seats = changed.flatMap(({ head: { id }, moves, marks }) =>
    [...new Set([...moves.keys(), ...marks.keys()])].map((who) => {
      const joined = moves.get(who);
      return { id, who, delivered: joined, read: joined, ...marks.get(who) };
    }),
  );
  if (seats.length === 0) return;
  await tx.execute(sql`
    with seats as (
      select * from json_to_recordset(${JSON.stringify(seats)}) as seat (id bigint, who bigint, delivered int, read int)),
    gone as (
      delete from ${members} using seats where conversation_id = id and user_id = who and seats.read is null)
    insert into ${members} (conversation_id, user_id, delivered, read) select * from seats where read is not null
    on conflict (conversation_id, user_id) do update set delivered = excluded.delivered, read = excluded.read`);

  const followers = changed.flatMap(({ runs }) => runs.flatMap((run) => (run.follow ? run.inboxes : [])));
  if (followers.length === 0) return;
  const { rows } = await tx.execute<{ who: string }>(sql`
    select who from unnest(${sql.param(followers)}::bigint[]) as who
    where ${MAX_LARGE_GROUPS} < (
      select count(*) from ${members} join ${conversations} on id = conversation_id where user_id = who and large)
    limit 1`);
  if (rows[0])
    throw invalid(
      "members",
      `would put user ${rows[0].who} in more than ${MAX_LARGE_GROUPS} large groups`,
      409,
    );
}
