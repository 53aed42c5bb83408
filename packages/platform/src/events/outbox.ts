// An event is a row that commits with the write it tells of, so there is never one without the other. A relay
// moves rows to the log, and deletes each only once the log has it: a crash can repeat an event, not lose it.
import { type SQL, sql } from "drizzle-orm";
import type { Topic } from "../api/index.ts";
import { afterCommit, type Db, lockAll, prepared, type Queries, transaction } from "../db/index.ts";
import { batched, every, type Log, logOutages, type Worker } from "../flow/index.ts";
import { type Span, type Tracing, within } from "../tracing/index.ts";
import { type EventLog, MAX_BATCH_BYTES } from "./log.ts";

/** A writer wakes its own relay. The poll finds what a crash or an outage left behind. */
const POLL_MS = 1000;
const ROWS_AT_ONCE = 1000;

type Row = { position: string; topic: string; key: string; value: string; bytesSoFar: number };

const peek = prepared(sql`
  select from platform.outbox where service = ${sql.placeholder("service")} order by position limit 1`);

export class Outbox implements Worker {
  readonly #service: string;
  readonly #eventLog: Pick<EventLog, "publish">;
  readonly #db: Db;
  readonly #poller: Worker;
  readonly #watched: ReturnType<typeof logOutages>;
  readonly #tracing: Tracing | undefined;
  #stopping = false;

  constructor(service: string, eventLog: Pick<EventLog, "publish">, db: Db, log: Log, tracing?: Tracing) {
    this.#service = service;
    this.#eventLog = eventLog;
    this.#db = db;
    this.#tracing = tracing;
    this.#watched = logOutages("Relaying the outbox", log);
    this.#poller = every(POLL_MS, "Polling the outbox", log, async () => {
      if ((await peek(db, { service })).length > 0) await this.#tryRelay();
    });
  }

  /**
   * The events leave once `tx` commits. Those of one key leave in the order they were added, so transactions
   * that may race for a key should lock something of it first.
   */
  async add<Data>(
    tx: Queries,
    topic: Topic<Data>,
    events: { key: string; data: Data; trace?: string }[],
  ): Promise<void> {
    if (events.length === 0) return;
    const rows = sql`
      select * from unnest(
        ${sql.param(events.map(({ key }) => key))}::text[],
        ${sql.param(events.map(({ data }) => JSON.stringify(data)))}::json[],
        ${sql.param(events.map(({ trace }) => trace ?? null))}::text[]) as given (key, data, trace)`;
    await tx.execute(this.insert(topic, rows, { traced: true }));
    this.wake(tx);
  }

  /**
   * The same as an INSERT, for a `with` clause in the statement that makes the write. `rows` selects `key` and
   * `data` (JSON), in order, and if `traced` also `trace`, which may be null. Call `wake` after the statement.
   */
  insert<Data>(topic: Topic<Data>, rows: SQL, { traced = false } = {}): SQL {
    const plain = sql`json_build_object('id', gen_random_uuid(), 'data', data)`;
    const value = traced
      ? sql`case when trace is null then ${plain}
            else json_build_object('id', gen_random_uuid(), 'data', data, 'trace', trace) end`
      : plain;
    return sql`
      insert into platform.outbox (service, topic, key, value)
      select ${this.#service}, ${topic.name}, key::text, ${value}
      from (${rows}) as events`;
  }

  /** Starts the relay as soon as `tx` has committed. NOTIFY could too, but makes all its commits take turns. */
  wake(tx: Queries): void {
    afterCommit(tx, () => void this.#tryRelay());
  }

  /** Resolves once every event that committed before the call is in the log. */
  readonly catchUp = batched<void, void>(
    async (callers) => {
      await this.#watched(async () => {
        while ((await this.#relaySome()) && !this.#stopping);
      });
      return callers;
    },
    { maxWeight: Number.POSITIVE_INFINITY, restMs: 5 },
  );

  /** What one last try leaves behind is for another instance, or the next start. */
  async stop(): Promise<void> {
    this.#stopping = true;
    await Promise.all([this.#poller.stop(), this.#tryRelay()]);
  }

  #tryRelay(): Promise<void> {
    return this.catchUp().catch(() => {});
  }

  /**
   * Returns whether there may be more. It keeps no cursor: positions commit out of order, and "after the last
   * one sent" would skip a slow transaction's.
   */
  #relaySome(): Promise<boolean> {
    return transaction(this.#db, async (tx) => {
      // One relay at a time, or a later event could overtake an earlier one.
      await lockAll(tx, [`outbox ${this.#service}`]);
      const { rows } = await tx.execute<Row>(sql`
        select position, topic, key, value, (before + bytes)::int as "bytesSoFar"
        from (
          select *, sum(bytes) over (order by position) - bytes as before
          from (
            select *, octet_length(value) as bytes from platform.outbox
            where service = ${this.#service} order by position limit ${ROWS_AT_ONCE}) as oldest) as weighed
        where before < ${MAX_BATCH_BYTES} order by position`);
      const last = rows.at(-1);
      if (!last) return false;

      const spans = this.#tracing ? traceSending(this.#tracing, rows) : [];
      await within(spans, () =>
        Promise.all(rows.map(({ topic, key, value }) => this.#eventLog.publish(topic, { key, value }))),
      );
      // This commit need not wait for the disk: if it is lost, the events are only sent again.
      await tx.execute(sql`
        with sent as (
          delete from platform.outbox
          where service = ${this.#service} and position = any(${sql.param(rows.map((row) => row.position))}))
        select set_config('synchronous_commit', 'off', true)`);
      return rows.length === ROWS_AT_ONCE || last.bytesSoFar >= MAX_BATCH_BYTES;
    });
  }
}

/** Gives each traced row a span, and makes that the parent of whatever handles its event. */
function traceSending(tracing: Tracing, rows: Row[]): Span[] {
  return rows.flatMap((row) => {
    const envelope = JSON.parse(row.value);
    if (!envelope.trace) return [];
    const span = tracing.publishing(envelope.trace, row.topic);
    row.value = JSON.stringify({ ...envelope, trace: span.trace });
    return span;
  });
}
