// Who is here. Each heartbeat keeps a device online for three more, and closing a socket changes nothing:
// so a brief reconnect does not flap, and a killed instance leaves no one online for ever.
import { type Db, prepared } from "@casebook/platform/db";
import { batched } from "@casebook/platform/flow";
import type { Caller } from "@casebook/platform/identity";
import { type SQL, sql } from "drizzle-orm";
import { isMember, isOnline } from "./columns.ts";
import { NOT_A_MEMBER } from "./conversation.ts";
import { conversations, heartbeats, members } from "./schema.ts";

export const MISSED_BEATS = 3;
const MAX_SHOWN = 100;

/** A conversation as one of its members asks about it. */
interface Asked {
  conversationId: string;
  userId: string;
}

/** The commit need not wait for the disk: a beat that is lost is made good by the next. */
const storeBeats = prepared(sql`
  with stored as (
    insert into ${heartbeats} (user_id, device_id, online_until)
    select distinct *, now() + ${sql.placeholder("onlineMs")} * interval '1 millisecond'
    from unnest(${sql.placeholder("users")}::bigint[], ${sql.placeholder("ids")}::bigint[]) order by 1, 2
    on conflict (user_id, device_id) do update
    set seen_at = excluded.seen_at, online_until = excluded.online_until, expires_at = excluded.expires_at)
  select set_config('synchronous_commit', 'off', true)`);

export class Presence {
  readonly heartbeatMs: number;
  readonly beat: (device: Caller) => Promise<unknown>;
  /** The members who are online. In a large group, the first 100. */
  readonly online: (asked: Asked) => Promise<string[]>;
  /** Who is told that someone is typing: no one in a large group. */
  readonly audience: (asked: Asked) => Promise<string[]>;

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
    this.online = membersWho(db, isOnline(sql`member.user_id`));
    this.audience = membersWho(db, sql`not (select large from ${conversations} where id = asked)`);
  }
}

/** Lists the members who meet a condition, for a member only. Those who ask about one conversation share a list. */
function membersWho(db: Db, condition: SQL) {
  return batched<Asked, string[]>(
    async (all) => {
      const { rows } = await db.execute<{ id: string; allowed: string[]; listed: string[] }>(sql`
        select asked as id, array_agg(who::text) as allowed, array(
          select user_id::text from ${members} as member
          where conversation_id = asked and ${condition} order by member.user_id limit ${MAX_SHOWN}) as listed
        from unnest(${sql.param(all.map((asked) => asked.conversationId))}::bigint[],
                    ${sql.param(all.map((asked) => asked.userId))}::bigint[]) as given (asked, who)
        where ${isMember(sql`asked`, sql`who`)} group by asked`);
      const lists = new Map(
        rows.flatMap(({ id, allowed, listed }) => allowed.map((who) => [`${id} ${who}`, listed])),
      );
      return all.map(
        ({ conversationId, userId }) => lists.get(`${conversationId} ${userId}`) ?? NOT_A_MEMBER,
      );
    },
    { maxWeight: 2000, maxWaiting: 100_000 },
  );
}
