// What Casebook needs of an event log. Kafka provides it, and Redis Streams stands in where Kafka can't be
// had. One contract suite holds both to it.
import type { Worker } from "../flow/index.ts";

/** Kafka refuses a batch of over 1 MiB by default, and its framing needs a little of that. */
export const MAX_RECORD_BYTES = 900_000;
/** A handler gets no more than this at once, however far behind it is. */
export const MAX_BATCH_BYTES = 2 ** 20;
export const RETENTION_MS = 7 * 24 * 3_600_000;

/** How long a dead consumer keeps its share of a topic. It is the least that Kafka allows. */
export const SESSION_MS = 6000;
export const RETRY_MS = 500;

export interface LogRecord {
  key: string;
  value: string;
  /** A few words about the record, which do not count towards its size. */
  note?: string;
}

export type Handler = (records: LogRecord[]) => Promise<void>;

export interface TopicReport {
  name: string;
  /** Ever, including those that retention has since deleted. */
  published: number;
  /** `lag` counts the records that a group has yet to handle. A group may be left out until it has handled one. */
  groups: { name: string; lag: number }[];
}

export interface EventLog {
  readonly kind: "kafka" | "redis";
  /** Resolves once the record is on disk. If it rejects, the record may or may not be in the log. */
  publish(topic: string, record: LogRecord): Promise<void>;
  /**
   * Hands each record to one member of the group, at least once, in order for each key. A batch whose handler
   * rejects is delivered again. The subscription outlasts any outage.
   */
  subscribe(topic: string, group: string, handle: Handler): Worker;
  /** Resolves once the group has handled every record that was published before the call. */
  catchUp(topic: string, group: string): Promise<void>;
  /**
   * Hands over, once, what a group with no members has yet to handle. The group stays where it is unless the
   * returned function is called, which moves it past those records.
   */
  backlog(topic: string, group: string, handle: Handler): Promise<() => Promise<void>>;
  /** Every topic of this namespace, in no order. */
  topics(): Promise<TopicReport[]>;
  /**
   * Deletes those of these topics that exist. A Kafka client that has used or listed one fails from then on, so give
   * such topics a namespace of their own.
   */
  drop(topics: string[]): Promise<void>;
  /** Rejects if the log cannot be reached. */
  ping(): Promise<void>;
  close(): Promise<void>;
}

export function sizeOf({ key, value }: LogRecord): number {
  const bytes = Buffer.byteLength(key) + Buffer.byteLength(value);
  if (bytes > MAX_RECORD_BYTES)
    throw new RangeError(`An event of ${bytes} bytes is over the limit of ${MAX_RECORD_BYTES}`);
  return bytes;
}
