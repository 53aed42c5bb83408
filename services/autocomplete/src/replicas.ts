// Each instance says which blocklist and snapshot it is serving, so that a change can be answered when it is live
// everywhere, and not merely stored. An instance that falls silent is not waited for: its answers are marked stale.
import { randomUUID } from "node:crypto";
import { type Db, prepared } from "@casebook/platform/db";
import { every, type Log, type Worker } from "@casebook/platform/flow";
import { and, eq, gt, min, ne, sql } from "drizzle-orm";
import { replicas } from "./schema.ts";

const POLL_MS = 500;
const BEAT_MS = 1000;
const SILENCE_SECONDS = 4;

interface Serving {
  blocklist: number;
  snapshot: number;
}

const report = prepared(sql`
  insert into ${replicas} (id, blocklist, snapshot, expires_at)
  values (${sql.placeholder("id")}, ${sql.placeholder("blocklist")}, ${sql.placeholder("snapshot")},
          now() + make_interval(secs => ${SILENCE_SECONDS}))
  on conflict (id) do update
  set blocklist = excluded.blocklist, snapshot = excluded.snapshot, expires_at = excluded.expires_at`);

export class Replicas implements Worker {
  readonly #id = randomUUID();
  readonly #db: Db;
  readonly #serving: () => Serving;
  readonly #poller: Worker;
  #said = { blocklist: -1, snapshot: -1, at: 0 };

  constructor(db: Db, log: Log, serving: () => Serving) {
    this.#db = db;
    this.#serving = serving;
    this.#poller = every(POLL_MS, "Reporting what is served", log, async () => {
      const { blocklist, snapshot } = serving();
      const hasChanged = blocklist !== this.#said.blocklist || snapshot !== this.#said.snapshot;
      if (hasChanged || performance.now() - this.#said.at > BEAT_MS) await this.catchUp();
    });
  }

  /** The oldest of each that any instance is serving. */
  async oldest(): Promise<Serving> {
    const [others] = await this.#db
      .select({ blocklist: min(replicas.blocklist), snapshot: min(replicas.snapshot) })
      .from(replicas)
      .where(and(gt(replicas.expiresAt, sql`now()`), ne(replicas.id, this.#id)));
    const own = this.#serving();
    return {
      blocklist: Math.min(own.blocklist, others?.blocklist ?? own.blocklist),
      snapshot: Math.min(own.snapshot, others?.snapshot ?? own.snapshot),
    };
  }

  async catchUp(): Promise<void> {
    const serving = this.#serving();
    this.#said = { ...serving, at: performance.now() };
    await report(this.#db, { id: this.#id, ...serving });
  }

  async stop(): Promise<void> {
    await this.#poller.stop();
    // If this fails, the others notice the silence instead.
    await this.#db
      .delete(replicas)
      .where(eq(replicas.id, this.#id))
      .catch(() => {});
  }
}
