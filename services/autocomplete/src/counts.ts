// The other end of the event log. A user has one vote for a phrase. Searching again moves that vote to today, and
// never adds another, so a phrase's counts over all days sum to exactly the number of different users.
import { lockAll, type Queries } from "@casebook/platform/db";
import type { Event } from "@casebook/platform/events";
import { sql } from "drizzle-orm";
import type { QueryBatch } from "./api.ts";
import { foldPhrase, keyOf } from "./keys.ts";
import { counts, votes } from "./schema.ts";

export const KEEP_DAYS = 30;
/** How far back trending looks. A vote moves at most once in this time, and so is never in the window twice. */
export const WINDOW_MINUTES = 10;

export type Vote = { key: string; locale: string; minute: number };

/** Returns the votes that were cast or moved. */
export async function countQueries(tx: Queries, events: Event<QueryBatch>[]): Promise<Vote[]> {
  // A consumer that was paused may wake to find another working on its shard.
  await lockAll(
    tx,
    events.map((event) => `autocomplete.queries ${event.key}`),
  );
  const queries = events.flatMap(({ data: { minute, queries } }) =>
    queries.map(({ locale, text, voter }) => ({ key: keyOf(locale, foldPhrase(text)), voter, text, minute })),
  );
  const expiry = sql`to_timestamp((minute / 1440 + ${KEEP_DAYS}) * 86400.0)`;

  // Every part of a statement sees the table as it was before, which is how `earlier` finds the vote that moved.
  const { rows } = await tx.execute<Vote>(sql`
    with voted as (
      insert into ${votes} (key, voter, text, minute, expires_at)
      select distinct on (key, voter) key, voter, text, minute, ${expiry}
      from rows from (json_to_recordset(${JSON.stringify(queries)}) as (key text, voter text, text text, minute int))
        with ordinality
      order by key, voter, minute desc, ordinality
      on conflict (key, voter) do update
      set text = excluded.text, minute = excluded.minute, expires_at = excluded.expires_at
      where excluded.minute >= votes.minute + ${WINDOW_MINUTES}
      returning key, voter, text, minute),
    changes as (
      select key, text, minute, 1 as users from voted
      union all
      select key, earlier.text, earlier.minute, -1 from voted join ${votes} as earlier using (key, voter)),
    counted as (
      insert into ${counts} (key, day, text, users, expires_at)
      select key, minute / 1440, text, sum(users), max(${expiry}) from changes group by 1, 2, 3
      on conflict (key, day, text) do update set users = counts.users + excluded.users)
    select key, split_part(key, ':', 1) as locale, minute from voted`);
  return rows;
}
