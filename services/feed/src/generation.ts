// A timeline that has lost a post looks just like one that has not. So its key names a generation, which ends
// whenever Redis or Postgres may have gone back in time: at a restart, a failover or a restore.
import { type Db, generationOf } from "@casebook/platform/db";
import { batched } from "@casebook/platform/flow";
import { infoOf, onServerChange, type Redis } from "@casebook/platform/redis";
import { sql } from "drizzle-orm";
import { clock } from "./schema.ts";

/** For a query of the clock. */
export const GENERATION = sql<string>`left(${generationOf("feed.clock")}, 8) || '.' || redis_changes`;

export class Generation {
  readonly #db: Db;
  readonly #redis: Redis;
  /** The generation in which the present connections to Redis were found to lead to the servers on record. */
  #vouched: string | undefined;
  #disconnections = 0;

  constructor(db: Db, redis: Redis) {
    this.#db = db;
    this.#redis = redis;
    onServerChange(redis, () => {
      this.#vouched = undefined;
      this.#disconnections++;
    });
  }

  /** Given what Postgres has just named, returns the generation to use: that one, or a later one. */
  confirm(named: string): string | Promise<string> {
    return named === this.#vouched ? named : this.#identify();
  }

  readonly #identify = batched<void, string>(
    async (callers) => {
      const disconnections = this.#disconnections;
      // One changes at every start, and the other whenever a replica takes over.
      const identities = (await infoOf(this.#redis)).map((info) =>
        info.match(/^(run_id|master_replid):\w+/gm),
      );
      const server = identities.map(String).sort().join(" ");
      const [row] = await this.#db
        .update(clock)
        .set({ redis: server, redisChanges: sql`redis_changes + (redis <> ${server})::int` })
        .returning({ generation: GENERATION });
      if (!row || disconnections !== this.#disconnections) throw new Error("Redis could not be identified");
      this.#vouched = row.generation;
      return callers.map(() => row.generation);
    },
    { maxWeight: Number.POSITIVE_INFINITY },
  );
}
