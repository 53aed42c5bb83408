// Who is running. Each instance beats into a Postgres table and reads everyone's beats. Silence is counted
// in this reader's own successful reads, not in seconds, so an outage or a laptop's sleep drops no one.
import { eq, sql } from "drizzle-orm";
import { type Db, prepared } from "../db/index.ts";
import { instances } from "../db/schema.ts";
import { every, type Log, type Worker } from "../flow/index.ts";

const BEAT_MS = 1000;
const MISSED_BEATS = 4;

export interface Instance {
  service: string;
  url: string;
  pid: number;
}

/** A beat need not wait for the disk: if it is lost, another follows. */
const writeBeat = prepared(sql`
  insert into ${instances} (url, service, pid, seen_at)
  values (${sql.placeholder("url")}, ${sql.placeholder("service")}, ${sql.placeholder("pid")}, now())
  on conflict (url) do update set service = excluded.service, pid = excluded.pid, seen_at = now()
  returning set_config('synchronous_commit', 'off', true)`);

const readBeats = prepared<Instance & { beat: string; old: boolean }>(sql`
  select service, url, pid, seen_at::text as beat,
         seen_at < now() - ${MISSED_BEATS * BEAT_MS} * interval '1 millisecond' as old
  from ${instances} order by service, url`);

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
    const rows = await readBeats(this.#db, {});

    const before = this.#heard;
    this.#heard = new Map();
    this.#alive = [];
    for (const { beat, old, ...instance } of rows) {
      const last = before.get(instance.url) ?? { beat, missed: old ? MISSED_BEATS : 0 };
      const missed = last.beat === beat ? last.missed + 1 : 0;
      this.#heard.set(instance.url, { beat, missed });
      if (missed < MISSED_BEATS) this.#alive.push(instance);
    }
  }

  /** Lists `self` as ready until the returned worker is stopped, and keeps `alive` up to date. */
  async join(self: Instance, log: Log): Promise<Worker> {
    const beat = async () => {
      await writeBeat(this.#db, { ...self });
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
