// Follows the keys that change in a table. Triggers write them to `platform.journal` in the transaction
// that makes the change, so no writer can forget and there is no message to lose. A follower sees every
// committed change, or is told to start again.
import { getTableUniqueName, type Placeholder, type SQL, sql } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";
import { batched } from "../flow/index.ts";
import type { Db } from "./pool.ts";
import { prepared } from "./prepared.ts";

/** A row holds up to 100 keys. A follower that is further behind than this starts again. */
const MAX_ROWS = 5000;

export interface Change {
  /** The ID of the transaction that made the change. */
  position: number;
  /** False for an update or a delete. */
  created: boolean;
  keys: string[];
}

interface Follower {
  apply(change: Change): void;
  /** Changes may have been missed: forget everything. Also called once at the start. */
  restart(generation: string): Promise<void>;
}

type Reading = {
  changes: Change[];
  /** `xmin:xmax:running`. Every transaction below xmin had ended, as had those below xmax that are not listed. */
  snapshot: string;
  /** Changes up to this position have been trimmed. */
  horizon: number;
  generation: string;
};

/** Differs after a restart, failover, restore or TRUNCATE: whenever the table may have gone back in time. */
export const generationOf = (table: string | Placeholder) =>
  sql<string>`md5(extract(epoch from pg_postmaster_start_time()) || '/' || pg_relation_filenode(${table}))`;

/** `rows` may use `before`: IDs from there on came with a dump from another server, and mean nothing on this one. */
const reading = (source: string | Placeholder, rows: SQL) => sql`
  select
    snapshot::text,
    (select coalesce(json_agg(change), '[]') from (
      select xid::text::bigint as position, created, keys from ${rows}) as change) as changes,
    (select coalesce(max(xid::text::float8), 0) from platform.journal_horizon where xid < before) as horizon,
    ${generationOf(source)} as generation
  from pg_current_snapshot() as snapshot, pg_snapshot_xmax(snapshot) as before`;

const readUnseen = prepared<Reading>(
  reading(
    sql.placeholder("source"),
    sql`platform.unseen_changes(
    ${sql.placeholder("source")}, ${sql.placeholder("since")}, ${sql.placeholder("running")}, before, ${MAX_ROWS})`,
  ),
);

function onlyRow([row]: Reading[]): Reading {
  if (!row) throw new Error("The journal query returned no row");
  return row;
}

export class Journal {
  /** The table's name with its schema. */
  readonly source: string;
  readonly #db: Db;
  readonly #follower: Follower;
  #seen = { xmin: 0, xmax: 0, running: "" };
  #generation = "";
  #caughtUpAt = 0;

  /** A migration must have called `platform.journal_changes` on the table. */
  constructor(db: Db, table: PgTable, follower: Follower) {
    this.source = getTableUniqueName(table);
    this.#db = db;
    this.#follower = follower;
  }

  /** Every change below this position has been applied, and is visible to any query that starts now. */
  get position(): number {
    return this.#seen.xmin;
  }

  /** How much may have been missed. By the wall clock, because the monotonic one stops while a laptop sleeps. */
  get ageMs(): number {
    return Math.abs(Date.now() - this.#caughtUpAt);
  }

  /** Applies every change that committed before the call. Concurrent calls share one query. */
  readonly catchUp = batched<void, void>(
    async (callers) => {
      await this.#advance();
      return callers;
    },
    { maxWeight: Number.POSITIVE_INFINITY, restMs: 2 },
  );

  /** The latest updates and deletes, oldest first. The list is complete for every position above `horizon`. */
  async recentEdits(): Promise<{ edits: Change[]; horizon: number }> {
    const edits = sql`
      platform.journal where source = ${this.source} and xid < before and not created
      order by xid desc limit ${MAX_ROWS}`;
    const { changes, horizon } = onlyRow((await this.#db.execute<Reading>(reading(this.source, edits))).rows);
    return { edits: changes.toReversed(), horizon: changes[MAX_ROWS - 1]?.position ?? horizon };
  }

  async #advance(): Promise<void> {
    const began = Date.now();
    // Transactions commit out of order, so "everything after the last ID" would skip some. The last
    // snapshot says exactly which ones had yet to end.
    const unseen = this.#generation
      ? { since: this.#seen.xmax, running: `{${this.#seen.running}}` }
      : { since: null, running: null };
    const { changes, snapshot, horizon, generation } = onlyRow(
      await readUnseen(this.#db, { source: this.source, ...unseen }),
    );

    const missed =
      generation !== this.#generation || horizon >= this.#seen.xmin || changes.length === MAX_ROWS;
    const [xmin, xmax, running = ""] = snapshot.split(":");
    this.#seen = { xmin: Number(xmin), xmax: Number(xmax), running };

    if (missed) {
      this.#generation = ""; // If the restart fails, the next catch-up tries it again.
      await this.#follower.restart(generation);
    } else for (const change of changes) this.#follower.apply(change);
    this.#generation = generation;
    this.#caughtUpAt = began;
  }
}

/** Drops old changes, a slice at a time, and moves the horizon in the same statement. */
export async function trimJournal(db: Db, keepSeconds = 15 * 60): Promise<void> {
  for (let trimmed = true; trimmed; ) {
    const { rowCount } = await db.execute(sql`
      with trimmed as (
        delete from platform.journal where ctid = any(array(
          select ctid from platform.journal
          where written_at <= now() - make_interval(secs => ${keepSeconds})
            and xid < pg_snapshot_xmin(pg_current_snapshot())
          limit 10000 for update skip locked))
        returning xid)
      update platform.journal_horizon
      set xid = greatest(newest, case when xid < pg_current_xact_id() then xid end)
      from (select max(xid) as newest from trimmed) as slice
      where newest is not null`);
    trimmed = Boolean(rowCount);
  }
}
