// Messages for later. All wait in Postgres, and the near ones are in the timing wheel too. One is sent by deleting
// its row in the transaction that posts it, so it goes once however many instances wake, and by Postgres's clock,
// so it never goes early.
import { afterCommit, type Db, type Queries, transaction } from "@casebook/platform/db";
import { batched, type Log, logOutages, type Worker } from "@casebook/platform/flow";
import { type SQL, sql } from "drizzle-orm";
import { Alarms } from "./alarms.ts";
import type { Draft, Post } from "./post.ts";
import { schedules } from "./schema.ts";

const AT_ONCE = 500;

export class Schedules implements Worker {
  readonly alarms = new Alarms<string>((ids) => this.#ring(ids));
  readonly #db: Db;
  readonly #post: Post;
  readonly #watched: ReturnType<typeof logOutages>;
  #stopping = false;

  constructor(db: Db, log: Log, post: Post) {
    this.#db = db;
    this.#post = post;
    this.#watched = logOutages("Sending scheduled messages", log);
  }

  async add(tx: Queries, wanted: { draft: Draft; atMs: number }[]): Promise<void> {
    const rows = wanted.map(({ draft, atMs }) => ({ id: draft.id, send_at: new Date(atMs), draft }));
    await tx.execute(sql`
      insert into ${schedules} select * from json_populate_recordset(null::${schedules}, ${JSON.stringify(rows)})`);
    // The poll may have read past its time already.
    afterCommit(tx, () => {
      for (const { draft, atMs } of wanted) this.alarms.set(atMs - Date.now(), draft.id);
    });
  }

  /** Sends all that is due, oldest first, whether or not any wheel has it: after downtime, none does. */
  readonly catchUp = batched<void, void>(
    async (callers) => {
      await this.#watched(async () => {
        while (!this.#stopping && (await this.#send(sql`true`)) === AT_ONCE);
      });
      return callers;
    },
    { maxWeight: Number.POSITIVE_INFINITY },
  );

  async stop(): Promise<void> {
    this.#stopping = true;
    this.alarms.stop();
    await Promise.allSettled([this.catchUp(), this.#fire([])]);
  }

  #ring(ids: string[]): void {
    for (let from = 0; from < ids.length; from += AT_ONCE)
      this.#fire(ids.slice(from, from + AT_ONCE)).catch(() => {});
  }

  readonly #fire = batched<string[], unknown>(
    async (lists) => {
      if (!this.#stopping) await this.#watched(() => this.#send(sql`id = any(${sql.param(lists.flat())})`));
      return lists;
    },
    { maxWeight: AT_ONCE, weigh: (ids) => ids.length },
  );

  #send(which: SQL): Promise<number> {
    return transaction(this.#db, async (tx) => {
      const { rows } = await tx.execute<{ draft: Draft }>(sql`
        with taken as (
          delete from ${schedules} where id = any(array(
            select id from ${schedules} where ${which} and send_at <= now()
            order by send_at, id limit ${AT_ONCE} for update skip locked))
          returning *)
        select draft from taken order by send_at, id`);
      await this.#post(
        tx,
        rows.map(({ draft }) => draft),
      );
      return rows.length;
    });
  }
}
