// Fan-out on write: one pointer in each recipient's inbox for each run. Positions come from a counter that
// stays locked until the commit, so they become visible in order, and "after my cursor" skips nothing.
import { prepared, type Queries } from "@casebook/platform/db";
import { sql } from "drizzle-orm";
import { isOnline } from "./columns.ts";
import type { Run } from "./conversation.ts";
import { inboxes, pointers } from "./schema.ts";

/** A committed run, and where it ends in each of its inboxes. */
export interface Hint extends Run {
  positions: number[];
}

export async function point(tx: Queries, runs: Run[]): Promise<{ hints: Hint[]; offline: Set<string> }> {
  // Until its counter is read, a pointer's place is known only as so far past the inbox's old end.
  const growth = new Map<string, number>();
  const offsets = runs.map((run) =>
    run.inboxes.map((userId) => {
      const offset = (growth.get(userId) ?? 0) + run.entries.length;
      growth.set(userId, offset);
      return offset;
    }),
  );
  const rows = growth.size > 0 ? await insert(tx, runs, offsets) : [];
  const starts = new Map(rows.map(({ id, position }) => [id, Number(position) - (growth.get(id) ?? 0)]));
  return {
    hints: runs.map((run, n) => ({
      positions: run.inboxes.map((userId, i) => (starts.get(userId) ?? 0) + (offsets[n]?.[i] ?? 0)),
      ...run,
    })),
    offline: new Set(rows.flatMap((row) => (row.online ? [] : row.id))),
  };
}

const insertPointers = prepared<{ id: string; position: string; online: boolean }>(sql`
    with wanted as (
      select id, version, count, follow, receipt, unnest(users) as user_id, unnest(offsets) as past
      from json_to_recordset(${sql.placeholder("runs")}) as run (
        id bigint, version int, count int, follow boolean, receipt json, users bigint[], offsets int[])),
    growth as (select user_id, max(past) as grown from wanted group by user_id),
    counters as (
      insert into ${inboxes} as inbox (user_id, position) select * from growth order by user_id
      on conflict (user_id) do update set position = inbox.position + excluded.position
      returning user_id, position),
    pointed as (
      insert into ${pointers} (user_id, position, conversation_id, version, count, follow, receipt)
      select user_id, position - grown + past, id, version, count, follow, receipt
      from wanted join growth using (user_id) join counters using (user_id))
    select user_id as id, position, ${isOnline(sql`counters.user_id`)} as online from counters`);

function insert(tx: Queries, runs: Run[], offsets: number[][]) {
  const given = runs.map(({ conversationId, version, entries, follow, inboxes }, n) => ({
    id: conversationId,
    version,
    count: entries.length,
    follow,
    receipt: version ? undefined : entries[0],
    users: inboxes,
    offsets: offsets[n],
  }));
  return insertPointers(tx, { runs: JSON.stringify(given) });
}
