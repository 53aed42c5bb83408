// Pushes posts into their followers' timelines. Every post in a batch gets an equal share of the turn, and one
// with followers left over goes to the back of the queue, so a large fan-out holds up no other. A post stays
// pending until its last push has been acknowledged: a push that fails is tried again, never skipped.
import { unavailable } from "@casebook/platform/api";
import type { Db, Queries } from "@casebook/platform/db";
import type { Event, Outbox } from "@casebook/platform/events";
import { until, type Worker } from "@casebook/platform/flow";
import { lte, sql } from "drizzle-orm";
import { type Fanout, fanoutsTopic } from "./api.ts";
import { GENERATION } from "./generation.ts";
import { clock, follows, mutes, pending } from "./schema.ts";
import type { Push, Timelines } from "./timelines.ts";

const PUSHES_PER_TURN = 50_000;
export const MAX_SHARE = 10_000;
const MIN_SHARE = 20;

type Audience = Fanout & { followers: string[]; generation: string };

export function fanOut(timelines: Timelines, outbox: Outbox) {
  return async (tx: Queries, events: Event<Fanout>[]): Promise<void> => {
    const share = Math.min(MAX_SHARE, Math.max(MIN_SHARE, Math.floor(PUSHES_PER_TURN / events.length)));
    const { rows } = await tx.execute<Audience>(sql`
      select "postId", "authorId", after, (select ${GENERATION} from ${clock}) as generation, to_json(array(
        select user_id::text from ${follows} as follow
        where other_id = "authorId" and user_id > coalesce(after, -1)
          and user_id not in (select user_id from ${mutes} where other_id = "authorId")
        order by follow.user_id limit ${share})) as followers
      from json_to_recordset(${JSON.stringify(events.map((event) => event.data))})
        as fanout ("postId" bigint, "authorId" bigint, after bigint)`);

    const pushes: Push[] = [];
    for (const { postId, authorId, after, followers } of rows) {
      const id = BigInt(postId);
      if (!after) pushes.push([authorId, id]);
      for (const follower of followers) pushes.push([follower, id]);
    }
    await timelines
      .push(rows[0]?.generation ?? "", pushes)
      .catch((error) => Promise.reject(unavailable("Redis cannot be reached.", error)));

    const rest = rows
      .filter((row) => row.followers.length === share)
      .map(({ postId, authorId, followers }) => ({
        key: authorId,
        data: { postId, authorId, after: followers.at(-1) },
        trace: events.find((event) => event.data.postId === postId)?.trace,
      }));
    await outbox.add(tx, fanoutsTopic, rest);
    const done = rows.filter((row) => row.followers.length < share).map((row) => row.postId);
    await tx.execute(sql`delete from ${pending} where post_id = any(${sql.param(done)})`);
  };
}

/** A fan-out sends itself on in further events, so its barrier is more than the consumer's own. */
export function untilDelivered(db: Db, consumer: Required<Worker>): Worker {
  return {
    stop: consumer.stop,
    async catchUp() {
      const [{ lastId = 0n } = {}] = await db.select({ lastId: clock.lastId }).from(clock);
      await until("every fan-out", async () => (await db.$count(pending, lte(pending.postId, lastId))) === 0);
      await consumer.catchUp();
    },
  };
}
