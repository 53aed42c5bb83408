// The service's one poll. It moves schedules into the wheel as they come near, and finds whatever no one was woken
// for: the work of a dead instance, a retry that was far off, or news that the event log could not carry.
import { type Db, prepared } from "@casebook/platform/db";
import { every, type Log, type Worker } from "@casebook/platform/flow";
import { sql } from "drizzle-orm";
import { NEAR_MS } from "./alarms.ts";
import { CHANNELS, type Channel } from "./api.ts";
import type { Schedules } from "./schedules.ts";
import { deliveries, schedules } from "./schema.ts";

const POLL_MS = 1000;
const MAX_LOADED = 20_000;
const MAX_DEAD_COUNTED = 1000;

interface Sighting {
  due: Channel[];
  overdue: boolean | null;
  dead: number;
  near: [id: string, sendAt: string, inMs: number][] | null;
}

const look = prepared<Sighting>(sql`
  select
    array(
      select name from unnest(${sql.raw(`'{${CHANNELS}}'::text[]`)}) as name
      where (select min(due_at) from ${deliveries} where channel = name) <= now()) as due,
    (select min(send_at) from ${schedules}) < now() - interval '100 ms' as overdue,
    (select count(*)::int from (
      select from ${deliveries} where state = 'dead' order by id limit ${MAX_DEAD_COUNTED}) as some_dead) as dead,
    (select json_agg(json_build_array(id, send_at, 1000 * date_part('epoch', send_at - statement_timestamp())) order by send_at, id)
     from (
       select id, send_at from ${schedules}
       where (send_at, id) > (greatest(${sql.placeholder("sendAt")}::timestamptz, now()), ${sql.placeholder("id")}::uuid)
         and send_at < now() + ${NEAR_MS} * interval '1 ms'
       order by send_at, id limit ${sql.placeholder("room")}) as next) as near`);

interface Parts {
  schedules: Schedules;
  wake(channel: Channel): void;
  noteDead(count: number): void;
}

export function lookout(db: Db, log: Log, { schedules, wake, noteDead }: Parts): Worker {
  /** A schedule that commits behind this is in the wheel of the instance that took it, or else is found overdue. */
  let cursor = { id: "00000000-0000-0000-0000-000000000000", sendAt: "-infinity" };

  async function poll() {
    const [seen] = await look(db, { ...cursor, room: Math.min(MAX_LOADED, schedules.alarms.room) });
    if (!seen) return;
    for (const channel of seen.due) wake(channel);
    if (seen.overdue) schedules.catchUp().catch(() => {});
    noteDead(seen.dead);
    for (const [id, sendAt, inMs] of seen.near ?? []) {
      schedules.alarms.set(inMs, id);
      cursor = { id, sendAt };
    }
  }
  return { ...every(POLL_MS, "Looking for due work", log, poll), catchUp: poll };
}
