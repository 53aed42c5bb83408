// Typed events on top of the log. The log delivers at least once; a handler's effect commits together with
// the IDs of the events behind it, so the effect happens exactly once.
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "drizzle-orm";
import { z } from "zod";
import type { Topic } from "../api/index.ts";
import { type Db, isMisconfigured, isOutage, type Queries, transaction } from "../db/index.ts";
import { type Log, logOutages, type Worker } from "../flow/index.ts";
import { type Tracing, within } from "../tracing/index.ts";
import { DeadLetters } from "./dead-letters.ts";
import type { EventLog, LogRecord } from "./log.ts";
import { Outbox } from "./outbox.ts";

const ATTEMPTS = 3;

export interface Event<Data> {
  /** A UUID. Publish again with the same one, and consumers see the event once. */
  id: string;
  /** Events with the same key are handled in order. */
  key: string;
  data: Data;
  /** The span in which it is being handled, if it is traced. Pass it to the events that follow from it. */
  trace?: string;
}

/** A replayed dead letter names its group. The others have had their turn. */
const addressed = z.looseObject({ only: z.string().optional() });

export class Events {
  readonly #eventLog: EventLog;
  readonly #db: Db;
  readonly #log: Log;
  readonly #tracing: Tracing | undefined;

  constructor(eventLog: EventLog, db: Db, log: Log, tracing?: Tracing) {
    this.#eventLog = eventLog;
    this.#db = db;
    this.#log = log;
    this.#tracing = tracing;
  }

  /** What is in the log, and who is behind. */
  topics() {
    return this.#eventLog.topics();
  }

  get kind() {
    return this.#eventLog.kind;
  }

  /** For events that must not be lost. List it among the service's workers, ahead of its consumers. */
  outbox(service: string): Outbox {
    return new Outbox(service, this.#eventLog, this.#db, this.#log, this.#tracing);
  }

  /** Straight to the log, for telemetry: a crash just before this loses the event. */
  publish<Data>(topic: Topic<Data>, { id, key, data }: Event<Data>): Promise<void> {
    return this.#eventLog.publish(topic.name, { key, value: JSON.stringify({ id, data }) });
  }

  /**
   * Runs `handle` on batches of events that `group` has not yet seen. An outage is retried until it ends.
   * An event that fails for any other reason goes to the topic `<group>.dead`, and the rest go on.
   */
  consume<Data>(
    topic: Topic<Data>,
    group: string,
    handle: (tx: Queries, events: Event<Data>[]) => Promise<void>,
  ): Required<Worker> {
    const envelope = z.object({ id: z.uuid().lowercase(), data: topic.schema, trace: z.string().optional() });

    const commit = async (records: LogRecord[]) => {
      const events = records.flatMap(({ key, value }) => {
        const sent = addressed.parse(JSON.parse(value));
        return (sent.only ?? group) === group ? { key, ...envelope.parse(sent) } : [];
      });
      const spans = events.flatMap((event) => {
        const span = event.trace ? this.#tracing?.handling(event.trace, topic.name, group) : undefined;
        if (span) event.trace = span.trace;
        return span ?? [];
      });
      await within(spans, () =>
        transaction(this.#db, async (tx) => {
          const fresh = await claim(tx, group, events);
          if (fresh.length > 0) await handle(tx, fresh);
        }),
      );
    };

    const deliver = async (records: LogRecord[], attempt = 1): Promise<void> => {
      try {
        await commit(records);
      } catch (err) {
        const [first] = records;
        if (isOutage(err) || isMisconfigured(err) || !first) throw err;
        if (records.length > 1) {
          await deliver(records.slice(0, records.length >> 1));
          await deliver(records.slice(records.length >> 1));
        } else if (attempt < ATTEMPTS) {
          await sleep(100 * attempt);
          await deliver(records, attempt + 1);
        } else {
          await new DeadLetters(this.#eventLog, group).add(first, topic.name, err);
          this.#log.error({ err }, `An event of ${topic.name} cannot be handled, and went to ${group}.dead`);
        }
      }
    };

    const watched = logOutages(`Handling ${topic.name}`, this.#log);
    const subscription = this.#eventLog.subscribe(topic.name, group, (records) =>
      watched(() => deliver(records)),
    );
    return { stop: () => subscription.stop(), catchUp: () => this.#eventLog.catchUp(topic.name, group) };
  }
}

/** Records the events as handled, and returns those that were not already. */
async function claim<Data>(tx: Queries, group: string, events: Event<Data>[]): Promise<Event<Data>[]> {
  const { rows } = await tx.execute<{ id: string }>(sql`
    insert into platform.handled_events (consumer, event_id)
    select ${group}, unnest(${sql.param(events.map((event) => event.id))}::uuid[])
    on conflict do nothing returning event_id as id`);
  const claimed = new Set(rows.map((row) => row.id));
  return events.filter((event) => claimed.delete(event.id));
}
