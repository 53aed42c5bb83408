// What a job's submitter and the workers say to each other. Each job has topics of its own, which go when it ends.
// Every message may come twice, and every task may be done twice, but a task always gives the same bytes.
import type { Disk, MemoryDisk, Run } from "@casebook/external";
import type { EventLog } from "@casebook/platform/events";
import { z } from "zod";

export const REDUCERS = 4;
/** A job whose submitter was killed is cleared away after this. */
export const MAX_JOB_MS = 24 * 3_600_000;

/** Opens the event log in a namespace of its own. kafkajs never recovers from the deletion of a topic that it has used. */
export type OpenLog = (namespace: string) => Promise<EventLog>;

/** The one lasting topic. Every worker reads all of it. */
export const JOBS = "jobs";
export const BOARD = "batch";
export const namespaceOf = (id: string) => `batch-${id}`;

export const TASKS = "tasks";
export const RESULTS = "results";
export const shuffleTopic = (reducer: number) => `shuffle-${reducer}`;
const TOPICS = [TASKS, RESULTS, ...Array.from({ length: REDUCERS }, (_, reducer) => shuffleTopic(reducer))];

const question = z.object({ of: z.enum(["keys", "words"]), k: z.int() });
export type Question = z.infer<typeof question>;

/** Keyed by the job's ID. Without `open`, the job has ended. */
export const notice = z.object({ open: question.extend({ seed: z.int(), atMs: z.number() }).optional() });
export type Opened = NonNullable<z.infer<typeof notice>["open"]>;

export const task = z.union([
  z.object({ split: z.int(), keys: z.base64() }),
  z.object({ reducer: z.int(), pieces: z.int() }),
]);

/** One of a task's outputs, cut to fit in a message. */
export const piece = z.object({ from: z.int(), number: z.int(), bytes: z.base64() });

export const result = z.union([
  z.object({ mapped: z.int(), pieces: z.array(z.int()), bytes: z.int() }),
  z.object({ reduced: z.int() }),
  z.object({ failure: z.string() }),
  piece,
]);

export const decode = <T>(schema: z.ZodType<T>, { value }: { value: string }): T =>
  schema.parse(JSON.parse(value));

export const send = (log: EventLog, topic: string, key: string | number, message: object) =>
  log.publish(topic, { key: String(key), value: JSON.stringify(message) });

/** Takes from a disk in memory what has been written to it. Each piece is whole records, as no key is over a buffer. */
export const drain = (disk: MemoryDisk, runs?: Run[]) =>
  (runs?.map(({ file }) => file) ?? [...disk.files.keys()])
    .flatMap((file) => disk.files.get(file)?.splice(0) ?? [])
    .map((bytes) => Buffer.from(bytes.buffer).toString("base64"));

/** Drops repeats. A task's pieces have one key and so come in order, even from two workers that both did it. */
export class Pieces {
  count = 0;
  readonly #next = new Map<number, number>();

  addTo(disk: Disk, run: Run, { from, number, bytes }: z.infer<typeof piece>): void {
    if (number !== (this.#next.get(from) ?? 0)) return;
    const decoded = Buffer.from(bytes, "base64");
    disk.append(run.file, decoded);
    run.bytes += decoded.length;
    this.#next.set(from, number + 1);
    this.count++;
  }
}

export async function dropTopics(open: OpenLog, id: string): Promise<void> {
  const log = await open(namespaceOf(id));
  await log.drop(TOPICS).finally(() => log.close());
}
