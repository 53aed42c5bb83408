// Who is running. Each instance beats into a Postgres table and reads everyone's beats. Silence is counted
// in this reader's own successful reads, not in seconds, so an outage or a laptop's sleep drops no one.
import { eq, sql } from "drizzle-orm";
import type { Db } from "../db/index.ts";
import { instances } from "../db/schema.ts";
import { every, type Log, type Worker } from "../flow/index.ts";

const BEAT_MS = 1000;
const MISSED_BEATS = 4;

export interface Instance {
  service: string;
  url: string;
  pid: number;
}

export class Instances {
  readonly #db: Db;
  #heard = new Map<string, { beat: string; missed: number }>();
  #alive: Instance[] = [];

  constructor(db: Db) {
    this.#db = db;
  }

  /** The ready instances of every service. It is the same array until the next refresh. */
  get alive(): readonly Instance[] {
    return this.#alive;
  }

  /** How many reads in a row have found no new beat. One that left in good order has missed none. */
  missedBeats(url: string): number {
    return this.#heard.get(url)?.missed ?? 0;
  }

  async refresh(): Promise<void> {
    const rows = await this.#db
      .select({
        instance: { service: instances.service, url: instances.url, pid: instances.pid },
        beat: sql<string>`${instances.seenAt}::text`,
        old: sql<boolean>`${instances.seenAt} < now() - ${MISSED_BEATS * BEAT_MS} * interval '1 millisecond'`,
      })
      .from(instances)
      .orderBy(instances.service, instances.url);

    const before = this.#heard;
    this.#heard = new Map();
    this.#alive = [];
    for (const { instance, beat, old } of rows) {
      const last = before.get(instance.url) ?? { beat, missed: old ? MISSED_BEATS : 0 };
      const missed = last.beat === beat ? last.missed + 1 : 0;
      this.#heard.set(instance.url, { beat, missed });
      if (missed < MISSED_BEATS) this.#alive.push(instance);
    }
  }

  /** Lists `self` as ready until the returned worker is stopped, and keeps `alive` up to date. */
  async join(self: Instance, log: Log): Promise<Worker> {
    const beat = async () => {
      const row = { ...self, seenAt: sql`now()` };
      await this.#db.insert(instances).values(row).onConflictDoUpdate({ target: instances.url, set: row });
      await this.refresh();
    };
    await beat();
    const heart = every(BEAT_MS, "The heartbeat", log, beat);
    return {
      stop: async () => {
        await heart.stop();
        // If this fails, the others notice the silence instead.
        await this.#db
          .delete(instances)
          .where(eq(instances.url, self.url))
          .catch(() => {});
      },
    };
  }
}
