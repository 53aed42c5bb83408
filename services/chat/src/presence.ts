// Who is here. Each heartbeat keeps a device online for three more, and closing a socket changes nothing:
// so a brief reconnect does not flap, and a killed instance leaves no one online for ever.
import { type Db, prepared } from "@casebook/platform/db";
import { batched } from "@casebook/platform/flow";
import type { Caller } from "@casebook/platform/identity";
import { sql } from "drizzle-orm";
import { isOnline } from "./columns.ts";
import { type Asked, forMembers } from "./questions.ts";
import { heartbeats, members } from "./schema.ts";

export const MISSED_BEATS = 3;
const MAX_SHOWN = 100;

/** The commit need not wait for the disk: a beat that is lost is made good by the next. */
const storeBeats = prepared(sql`
  with stored as (
    insert into ${heartbeats} (user_id, device_id, present, online_until)
    select distinct *, true, now() + ${sql.placeholder("onlineMs")} * interval '1 millisecond'
    from unnest(${sql.placeholder("users")}::bigint[], ${sql.placeholder("ids")}::bigint[]) order by 1, 2
    on conflict (user_id, device_id) do update
    set seen_at = excluded.seen_at, online_until = excluded.online_until, expires_at = excluded.expires_at,
      present = true)
  select set_config('synchronous_commit', 'off', true)`);

export class Presence {
  readonly heartbeatMs: number;
  readonly beat: (device: Caller) => Promise<unknown>;
  /** The members who are online. In a large group, the first 100. */
  readonly online: (asked: Asked) => Promise<string[]>;

  constructor(db: Db, heartbeatMs: number) {
    this.heartbeatMs = heartbeatMs;
    this.beat = batched(
      async (devices: Caller[]) => {
        const [users, ids] = [
          devices.map((device) => device.userId),
          devices.map((device) => device.deviceId),
        ];
        await storeBeats(db, { users, ids, onlineMs: MISSED_BEATS * heartbeatMs });
        return devices;
      },
      { maxWeight: 1000, maxWaiting: 100_000, restMs: 5 },
    );
    this.online = forMembers(
      db,
      sql`array(
        select user_id::text from ${members} as member
        where conversation_id = asked and ${isOnline(sql`member.user_id`)}
        order by member.user_id limit ${MAX_SHOWN})`,
    );
  }
}
