// Observations, such as clicks, wait in memory and leave for the event log in batches, so a request waits for nothing.
// A batch keeps its ID until the log has taken it, so sending it twice counts it once. A crash loses only what was
// still waiting: a second's worth, unless the log was down.
import { randomUUID } from "node:crypto";
import type { Topic } from "../api/index.ts";
import { every, type Log, until, type Worker } from "../flow/index.ts";
import type { Event, Events } from "./events.ts";

const FLUSH_MS = 1000;
const MAX_WAITING_BYTES = 50e6;
/** What an observation takes in memory besides its text, and a batch besides its observations. */
const ITEM_BYTES = 48;
const BATCH_BYTES = 1000;
const LAST_FLUSH_MS = 8000;

interface Shape<Data> {
  topic: Topic<Data>;
  /** So many must fit in one event, however long they are. */
  itemsPerEvent: number;
  /** A new batch. All its observations will be of this minute, counted from 1970. */
  empty(minute: number): Data;
}

type Batch<Data> = Event<Data> & { minute: number; items: number; bytes: number };

export class Telemetry<Data> implements Worker {
  readonly #events: Events;
  readonly #shape: Shape<Data>;
  readonly #flusher: Worker;
  /** Every batch that the log has yet to acknowledge, and the one that is still filling in each shard. */
  readonly #unsent = new Set<Batch<Data>>();
  #filling: (Batch<Data> | undefined)[] = [];
  #waitingBytes = 0;

  constructor(events: Events, log: Log, shape: Shape<Data>) {
    this.#events = events;
    this.#shape = shape;
    this.#flusher = every(FLUSH_MS, `Publishing ${shape.topic.name}`, log, () => this.catchUp());
  }

  /**
   * The batch to which the caller must now add one observation, or undefined if too much is waiting. `shard` is a
   * small whole number, and becomes the event's key.
   */
  roomFor(shard: number, textBytes: number, nowMs: number): Data | undefined {
    if (this.#waitingBytes >= MAX_WAITING_BYTES) return undefined;
    const batch = this.#batchFor(shard, Math.floor(nowMs / 60_000));
    batch.items++;
    batch.bytes += ITEM_BYTES + textBytes;
    this.#waitingBytes += ITEM_BYTES + textBytes;
    return batch.data;
  }

  /** Publishes everything recorded so far. */
  async catchUp(): Promise<void> {
    this.#filling = [];
    // A few at a time, which bounds the memory that sending takes after an outage.
    const unsent = [...this.#unsent];
    while (unsent.length > 0) await Promise.all(unsent.splice(0, 32).map((batch) => this.#publish(batch)));
  }

  async stop(): Promise<void> {
    await this.#flusher.stop();
    const flushed = () =>
      this.catchUp().then(
        () => true,
        () => false,
      );
    await until(`the event log to take the last of ${this.#shape.topic.name}`, flushed, LAST_FLUSH_MS);
  }

  async #publish(batch: Batch<Data>): Promise<void> {
    await this.#events.publish(this.#shape.topic, batch);
    if (this.#unsent.delete(batch)) this.#waitingBytes -= batch.bytes;
  }

  #batchFor(shard: number, minute: number): Batch<Data> {
    const filling = this.#filling[shard];
    if (filling?.minute === minute && filling.items < this.#shape.itemsPerEvent) return filling;
    const data = this.#shape.empty(minute);
    const batch = { id: randomUUID(), key: String(shard), data, minute, items: 0, bytes: BATCH_BYTES };
    this.#waitingBytes += BATCH_BYTES;
    this.#unsent.add(batch);
    this.#filling[shard] = batch;
    return batch;
  }
}
