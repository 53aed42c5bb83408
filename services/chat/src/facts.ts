// The start of a write: lock its conversations, and then learn what their rules need to know. The second is a
// statement of its own, since one that had waited for the lock would still see the members of before the wait.
import { prepared, type Queries } from "@casebook/platform/db";
import { sql } from "drizzle-orm";
import { isMember, iso } from "./columns.ts";
import type { Command, Facts, Head } from "./conversation.ts";
import { conversations, entries, members } from "./schema.ts";

/** How far back a receipt looks for authors to tell. */
const RECEIPT_REACH = 10_000;

/** Everyone locks in the same order, so no two can deadlock. A conversation's time never steps back. */
export const lock = prepared<Head>(sql`
  select id, owner_id as "ownerId", large, size, version, seq, ${iso(sql`greatest(active_at, now())`)} as "activeAt"
  from ${conversations} where id = any(${sql.placeholder("ids")}) order by id for no key update`);

const selectFacts = prepared<Facts & { everyone: string[] | null }>(sql`
  select
    case when opens then (select json_agg(user_id::text) from ${members} where conversation_id = id)
    end as everyone,
    case when named is not null then to_json(array(
      select other::text from unnest(named) as other where ${isMember(sql`id`, sql`other`)}))
    end as members,
    (select seq from ${entries} where conversation_id = id and user_id = who and client_id = client
      and type = case asked.type when 'send' then 'message' else 'edit' end) as first,
    case when type in ('edit', 'delete') then (
      select json_build_object('userId', user_id::text, 'deleted', text is null) from ${entries}
      where conversation_id = id and seq = target and type = 'message')
    end as target,
    case when type in ('delivered', 'read') then (
      select json_build_object('delivered', delivered, 'read', read, 'authors', array(
        select distinct user_id::text from ${entries}
        where named is null and conversation_id = id and type = 'message' and seq <= target
          and seq > greatest(target - ${RECEIPT_REACH}, case asked.type when 'read' then read else delivered end)))
      from ${members} where conversation_id = id and user_id = who)
    end as marks
  from json_to_recordset(${sql.placeholder("asked")}) as asked (
    type text, id bigint, who bigint, client text, target int, named bigint[], opens boolean)`);

/** One row of facts for each command. The first of each small conversation also lists `everyone` in it. */
export async function lockAndLearn(tx: Queries, commands: Command[]) {
  const locked = await lock(tx, { ids: [...new Set(commands.map((command) => command.conversationId))] });
  const heads = new Map(locked.map((head) => [head.id, head]));
  const seen = new Set<string>();
  const asked = commands.map((command) => {
    const { type, conversationId: id, userId: who, clientId: client, seq: target } = command;
    const large = heads.get(id)?.large;
    const named = large ? [who, ...("members" in command ? command.members : [])] : undefined;
    const opens = !large && !seen.has(id);
    seen.add(id);
    return { type, id, who, client, target, named, opens };
  });
  return { heads, facts: await selectFacts(tx, { asked: JSON.stringify(asked) }) };
}
