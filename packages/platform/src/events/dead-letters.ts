// Events that a group could not handle wait in the topic `<group>.dead`, as they were, with a note of where they
// came from and why they failed. A replay sends each through its topic again, addressed to that group alone.
import { z } from "zod";
import { Fixable } from "../flow/index.ts";
import { rootCause } from "../flow/log.ts";
import type { EventLog, LogRecord } from "./log.ts";

const SUFFIX = ".dead";
const MAX_REASON_LENGTH = 500;

const note = z.object({ topic: z.string(), failedAt: z.string(), reason: z.string() });

export interface DeadLetter extends Partial<z.infer<typeof note>> {
  key: string;
  value: string;
}

function objectIn(json = ""): Record<string, unknown> | undefined {
  try {
    return z.looseObject({}).parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

const letterOf = (record: LogRecord): DeadLetter => ({
  ...note.safeParse(objectIn(record.note)).data,
  key: record.key,
  value: record.value,
});

export class DeadLetters {
  readonly group: string;
  readonly #eventLog: EventLog;
  readonly #topic: string;
  /** This group's offsets mark the letters that have been dealt with. */
  readonly #reader: string;

  constructor(eventLog: EventLog, group: string) {
    this.group = group;
    this.#eventLog = eventLog;
    this.#topic = group + SUFFIX;
    this.#reader = `${group}.replay`;
  }

  /** Those of every group that has ever had one. */
  static async all(eventLog: EventLog): Promise<DeadLetters[]> {
    const names = (await eventLog.topics()).map(({ name }) => name).filter((name) => name.endsWith(SUFFIX));
    return names.sort().map((name) => new DeadLetters(eventLog, name.slice(0, -SUFFIX.length)));
  }

  add(record: LogRecord, topic: string, error: unknown): Promise<void> {
    const cause = rootCause(error);
    const message = z.object({ message: z.string() }).safeParse(cause).data?.message ?? String(cause);
    const reason = message.replace(/\s+/g, " ").slice(0, MAX_REASON_LENGTH);
    const note = JSON.stringify({ topic, failedAt: new Date().toISOString(), reason });
    return this.#eventLog.publish(this.#topic, { ...record, note });
  }

  /** Counts those that wait, and returns the first `limit`. */
  async list(limit: number): Promise<{ count: number; letters: DeadLetter[] }> {
    const letters: DeadLetter[] = [];
    let count = 0;
    await this.#eventLog.backlog(this.#topic, this.#reader, async (records) => {
      count += records.length;
      letters.push(...records.slice(0, limit - letters.length).map(letterOf));
    });
    return { count, letters };
  }

  /**
   * An event keeps its ID, so a replay that is interrupted and repeated has one effect. One that fails again comes
   * back. What is no event at all cannot be addressed, and stays.
   */
  async replay(): Promise<{ replayed: number; kept: number }> {
    const topics = await this.#eventLog.topics();
    const consumed = topics.find(({ groups }) => groups.some(({ name }) => name === this.group))?.name;
    const counts = { replayed: 0, kept: 0 };
    const send = async (record: LogRecord) => {
      const envelope = objectIn(record.value);
      counts[envelope ? "replayed" : "kept"]++;
      if (!envelope) return this.#eventLog.publish(this.#topic, record);
      const topic = letterOf(record).topic ?? consumed;
      if (!topic) throw new Fixable(`${this.group} consumes no topic: start its service, and try again.`);
      const value = JSON.stringify({ ...envelope, only: this.group });
      return this.#eventLog.publish(topic, { key: record.key, value });
    };
    const pass = await this.#eventLog.backlog(this.#topic, this.#reader, async (records) => {
      await Promise.all(records.map(send));
    });
    await pass();
    return counts;
  }

  /** Gives up on those that wait, and returns how many they were. */
  async drop(): Promise<number> {
    let count = 0;
    const pass = await this.#eventLog.backlog(this.#topic, this.#reader, async (records) => {
      count += records.length;
    });
    await pass();
    return count;
  }
}
