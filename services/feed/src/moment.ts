// Where every read begins: one small query, shared by all who are reading just then. It says which post is the
// newest and which are still on their way to timelines, and brings the caches up to what the readers have
// themselves written. So a page has no gap below its first post, on whichever instance it is read.
import type { Db } from "@casebook/platform/db";
import { batched } from "@casebook/platform/flow";
import { gt, sql } from "drizzle-orm";
import type { Bodies } from "./bodies.ts";
import { GENERATION } from "./generation.ts";
import type { People } from "./people.ts";
import { celebrities, clock, pending, people } from "./schema.ts";

/** When fan-out is further behind than this, what lies below is read from Postgres. */
export const MAX_PENDING = 500;

export interface Moment {
  generation: string;
  lastId: bigint;
  pending: { postId: bigint; authorId: bigint }[];
  /** `pending` is complete above this ID. */
  pendingFloor: bigint;
  /** Only grows, within a generation. */
  celebrities: Set<bigint>;
}

/** The caches then hold all that these users have written. */
export type Now = (userIds: string[]) => Promise<Moment>;

export function moments(db: Db, caches: { people: People; bodies: Bodies }): Now {
  const query = db
    .select({
      generation: GENERATION,
      lastId: clock.lastId,
      lastPulledId: clock.lastPulledId,
      pending: sql<[string, string][]>`to_json(array(
        select array[post_id, author_id]::text[] from ${pending}
        order by post_id desc limit ${sql.raw(`${MAX_PENDING}`)}))`,
      // A transaction ID from the future came with a dump of another server.
      lastWrite: sql`(
        select coalesce(max(changed_by), '0') from ${people}
        where id = any(${sql.placeholder("userIds")})
          and changed_by < pg_snapshot_xmax(pg_current_snapshot()))`.mapWith(Number),
    })
    .from(clock)
    .prepare("moment");

  let latest = { generation: "", lastPulledId: 0n, celebrities: new Set<bigint>() };

  /** Someone may have made a post that must be pulled, and may never have before. */
  async function learnOfPulled(generation: string, lastPulledId: bigint): Promise<Set<bigint>> {
    if (generation !== latest.generation) latest = { generation, lastPulledId: 0n, celebrities: new Set() };
    const known = latest;
    if (lastPulledId <= known.lastPulledId) return known.celebrities;
    const [newcomers] = await Promise.all([
      db.select({ id: celebrities.id }).from(celebrities).where(gt(celebrities.sinceId, known.lastPulledId)),
      caches.people.sync(),
    ]);
    for (const { id } of newcomers) known.celebrities.add(id);
    known.lastPulledId = lastPulledId;
    return known.celebrities;
  }

  async function look(reads: string[][]): Promise<Moment[]> {
    const [row] = await query.execute({ userIds: reads.flat() });
    if (!row) throw new Error("The table feed.clock is empty");
    const { generation, lastId, lastPulledId, lastWrite } = row;
    const [celebrities] = await Promise.all([
      learnOfPulled(generation, lastPulledId),
      caches.people.syncPast(lastWrite),
      caches.bodies.syncPast(lastWrite),
    ]);
    const pending = row.pending.map(([post, author]) => ({ postId: BigInt(post), authorId: BigInt(author) }));
    const pendingFloor = pending[MAX_PENDING - 1]?.postId ?? 0n;
    const moment = { generation, lastId, pending, pendingFloor, celebrities };
    return reads.map(() => moment);
  }

  // Some readers' pages are made while others wait for their moment.
  return batched(look, { concurrency: 2, enough: 24 });
}
