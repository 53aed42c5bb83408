// Long jobs: rows of a service's own table, which workers on any instance claim with SKIP LOCKED. A claim is a
// lease, so a dead worker's job is run again. It also raises the row's fence, so a worker that was only slow
// finds, when it comes to write its result, that the job is no longer its own.
import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { boolean, integer, type PgColumn, timestamp } from "drizzle-orm/pg-core";
import { batched, every, type Log, logOutages, type Worker } from "../flow/index.ts";
import type { Db, Queries } from "./pool.ts";
import { prepared } from "./prepared.ts";

/** Spread these into the table, and index `due_at` where it is not null. */
export const jobColumns = () => ({
  /** When it may next be claimed, which for a leased job is when the lease ends. Null if there is nothing to do. */
  dueAt: timestamp("due_at", { withTimezone: true }),
  /** Clear it, or delete the row, to take a job from its worker. */
  leased: boolean().notNull().default(false),
  /** How often it has been claimed. It never falls. */
  fence: integer().notNull().default(0),
});

export interface Claim {
  id: string;
  fence: number;
}

interface Options<Row> {
  /** For the log. */
  name: string;
  /** The primary key of a table with `jobColumns`. */
  key: PgColumn;
  /** Which of its rows are these workers'. */
  where?: SQL;
  /** Among those that are due. By default, the longest due goes first. */
  orderBy?: SQL;
  /** The fields of `Row`, as a select list. They come as JSON, so cast a bigint to text. */
  columns: SQL;
  concurrency: number;
  /** How long a dead worker keeps a job. A live one renews its leases. */
  leaseMs?: number;
  /**
   * For jobs so short that planning would be much of their cost. A plan that is made while the table is empty must
   * still suit it when full, so use a pool with `enable_seqscan=off`, and give `release` the same `set` each time.
   */
  keepPlans?: boolean;
  /**
   * Ends by calling `release`. If it does not, the job is due again when the lease ends. `signal` is aborted when
   * the lease is lost, or the instance is stopping.
   */
  run(job: Row & Claim, signal: AbortSignal): Promise<void>;
}

interface Running {
  abort: AbortController;
  heldUntilMs: number;
  ended: Promise<void>;
}

/** It never polls by itself: call `wake` when a job may be due, and once a second for those of the dead. */
export class Jobs<Row> implements Worker {
  readonly #db: Db;
  readonly #log: Log;
  readonly #options: Options<Row>;
  readonly #leaseMs: number;
  readonly #running = new Map<Claim, Running>();
  readonly #watched: ReturnType<typeof logOutages>;
  readonly #renewals: Worker;
  readonly #statements = new WeakMap<SQL, ReturnType<typeof prepared<{ place: number }>>>();
  readonly #claimSome: ReturnType<typeof prepared<Claim & { job: Row; from: string }>>;
  /**
   * Until a vacuum, the index starts with an entry for every job that has been done, and a busy queue would spend most
   * of its time stepping over them. So a worker that comes free looks only from about where the last claim began.
   */
  #from = THE_START;
  #stopping = false;

  constructor(db: Db, log: Log, options: Options<Row>) {
    this.#db = db;
    this.#log = log;
    this.#options = options;
    this.#leaseMs = options.leaseMs ?? 6000;
    this.#claimSome = prepared(claiming(options), { keepPlan: options.keepPlans ?? false });
    this.#watched = logOutages(`Claiming ${options.name}`, log);
    this.#renewals = every(this.#leaseMs / 3, `Renewing ${options.name}`, log, () => this.#renew());
  }

  readonly wake = (): void => void this.#fill(true).catch(() => {});

  /**
   * Gives jobs up, each to be due again in `dueInMs`, or never if that is null. Returns those that were still
   * held, and locks their rows: write results in the same transaction, and for those alone. `set` assigns more
   * columns, and may read the job's own outcome from the jsonb value `outcome`.
   */
  release<Outcome extends Claim & { dueInMs: number | null }>(
    tx: Queries,
    outcomes: Outcome[],
    set = AS_IT_IS,
  ) {
    return this.#updateHeld(tx, outcomes, set);
  }

  /** Resolves once no job is due, and none is running here. */
  async catchUp(): Promise<void> {
    for (let busy = true; busy; ) {
      await Promise.all([...this.#running.values()].map(({ ended }) => ended));
      await this.#fill(true);
      busy = this.#running.size > 0;
    }
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    await this.#fill(true).catch(() => {});
    for (const { abort } of this.#running.values()) abort.abort(new Error("The instance is stopping"));
    await this.catchUp();
    await this.#renewals.stop();
  }

  /** Claims a job for each free worker, in one statement. A caller says whether to look from the start. */
  readonly #fill = batched<boolean, unknown>(
    async (callers) => {
      if (callers.includes(true) || this.#options.orderBy) this.#from = THE_START;
      const free = this.#options.concurrency - this.#running.size;
      if (free > 0 && !this.#stopping) await this.#watched(() => this.#claim(free));
      return callers;
    },
    { maxWeight: Number.POSITIVE_INFINITY },
  );

  async #claim(limit: number): Promise<void> {
    const heldUntilMs = performance.now() + this.#leaseMs;
    const rows = await this.#claimSome(this.#db, { limit, leaseMs: this.#leaseMs, from: this.#from });
    for (const { job, from, ...claim } of rows) {
      this.#from = from;
      const abort = new AbortController();
      const ended = this.#run({ ...job, ...claim }, abort.signal).then(() => {
        this.#running.delete(claim);
        this.#fill(false).catch(() => {});
      });
      this.#running.set(claim, { abort, heldUntilMs, ended });
    }
  }

  async #run(job: Row & Claim, signal: AbortSignal): Promise<void> {
    try {
      await this.#options.run(job, signal);
    } catch (err) {
      // Another instance need not wait for the lease to end.
      if (this.#stopping)
        await this.release(this.#db, [{ id: job.id, fence: job.fence, dueInMs: 0 }]).catch(() => {});
      else if (!signal.aborted)
        this.#log.warn({ err }, `One of ${this.#options.name} failed, and will be retried`);
    }
  }

  async #renew(): Promise<void> {
    const jobs = [...this.#running];
    if (jobs.length === 0) return;
    const beganMs = performance.now();
    try {
      const claims = jobs.map(([claim], place) => ({ ...claim, place, dueInMs: this.#leaseMs }));
      const held = new Set(
        (await this.#updateHeld(this.#db, claims, AS_IT_IS, true)).map(({ place }) => place),
      );
      for (const [place, [, running]] of jobs.entries())
        running.heldUntilMs = held.has(place) ? beganMs + this.#leaseMs : 0;
    } finally {
      // Cut off from Postgres, a worker gives up if its lease would end before the next try.
      for (const [, { abort, heldUntilMs }] of jobs)
        if (heldUntilMs < performance.now() + this.#leaseMs / 3) abort.abort(new Error("The lease was lost"));
    }
  }

  async #updateHeld<Held extends Claim>(
    tx: Queries,
    claims: Held[],
    set: SQL,
    leased = false,
  ): Promise<Held[]> {
    const { key, keepPlans: keepPlan = false } = this.#options;
    const update = this.#statements.get(set) ?? prepared(updating(key, set), { keepPlan });
    this.#statements.set(set, update);
    const rows = await update(tx, {
      ids: claims.map(({ id }) => id),
      claims: JSON.stringify(claims),
      leased,
    });
    return rows.flatMap(({ place }) => claims[place - 1] ?? []);
  }
}

const THE_START = "-infinity";
const AS_IT_IS = sql`fence = fence`;

/** By Postgres's clock, which is the only one that all instances share. */
const after = (ms: SQLWrapper) => sql`clock_timestamp() + ${ms} * interval '1 millisecond'`;

const claiming = <Row>({ key, where = sql`true`, orderBy = sql`due_at`, columns }: Options<Row>) => sql`
  with chosen as (
    select ${key} as chosen_key, due_at as was_due_at from ${key.table}
    where due_at between ${sql.placeholder("from")} and now() and (${where})
    order by ${orderBy} limit ${sql.placeholder("limit")} for no key update skip locked)
  update ${key.table} set leased = true, fence = fence + 1, due_at = ${after(sql.placeholder("leaseMs"))}
  where ${key} = any(array(select chosen_key from chosen))
  returning ${key}::text as id, fence, (select to_json(job) from (select ${columns}) as job) as job,
    (select (min(was_due_at) - interval '1 second')::text from chosen) as "from"`;

/** Rows are locked in the order of their keys, so that a renewal and a release cannot deadlock. */
function updating(key: PgColumn, set: SQL): SQL {
  const type = sql.raw(key.getSQLType());
  // The joins imply this. It keeps any plan for them from reading the rest of the table.
  const isGiven = sql`${key} = any(${sql.placeholder("ids")}::${type}[])`;
  return sql`
    with given as materialized (
      select (outcome->>'id')::${type} as given_key, outcome, place::int
      from jsonb_array_elements(${sql.placeholder("claims")}) with ordinality as claims (outcome, place)),
    held as (
      select given.* from given join ${key.table} on ${key} = given_key and ${isGiven}
      where leased and fence = (outcome->>'fence')::int order by 1 for no key update)
    update ${key.table}
    set leased = ${sql.placeholder("leased")}, due_at = ${after(sql`(outcome->>'dueInMs')::float8`)}, ${set}
    from held where ${key} = given_key and ${isGiven} returning place`;
}
