// Decides when a snapshot is built, and by whom. Asking for one raises the wanted version, and a build of that version
// reads the data only afterwards, so it holds every change that committed with the request or before it.
import type { Blobs } from "@casebook/platform/blobs";
import { afterCommit, type Db, prepared, type Queries } from "@casebook/platform/db";
import { batched, every, type Log, logOutages, until, type Worker } from "@casebook/platform/flow";
import { runTask } from "@casebook/platform/tasks";
import { sql } from "drizzle-orm";
import { control, snapshots } from "./schema.ts";
import type { Recipe } from "./snapshots.ts";

const POLL_MS = 1000;
/** The lease only saves work: two builders at once would both be right. It also spaces out the retries of a failure. */
const LEASE_SECONDS = 6;

const leaseEnd = sql`now() + make_interval(secs => ${LEASE_SECONDS})`;
const isBehind = sql<boolean>`wanted > (select coalesce(max(version), 0) from ${snapshots})`;

const claimIfDue = prepared<{ wanted: number }>(sql`
  update ${control} set wanted = wanted + (not ${isBehind})::int, asked_at = now(), held_until = ${leaseEnd}
  where held_until < now()
    and (${isBehind} or asked_at < now() - make_interval(secs => ${sql.placeholder("everySeconds")}))
  returning wanted::float8`);

export class Builder implements Worker {
  readonly #db: Db;
  readonly #blobs: Blobs;
  readonly #log: Log;
  readonly #plan: Recipe & { everySeconds: number };
  readonly #poller: Worker;
  readonly #watched: ReturnType<typeof logOutages>;
  readonly #stopping = new AbortController();

  constructor(db: Db, blobs: Blobs, log: Log, plan: Recipe & { everySeconds: number }) {
    this.#db = db;
    this.#blobs = blobs;
    this.#log = log;
    this.#plan = plan;
    this.#watched = logOutages("Scheduling snapshots", log);
    this.#poller = every(POLL_MS, "Scheduling snapshots", log, this.#attempt);
  }

  /** Returns the version that will hold what `tx` has written. */
  async request(tx: Queries): Promise<number> {
    const [row] = await tx
      .update(control)
      .set({ wanted: sql`wanted + 1`, askedAt: sql`now()`, failure: null })
      .returning();
    afterCommit(tx, () => void this.#attempt());
    return row?.wanted ?? 0;
  }

  async catchUp(): Promise<void> {
    await until("the wanted snapshot", async () => (await this.#db.$count(control, isBehind)) === 0);
  }

  /** A build in hand is given up, for another instance to take. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#poller.stop();
    await this.#attempt();
  }

  /** Never rejects. Those who ask during a build share the next one. */
  readonly #attempt = batched<void, void>(
    async (callers) => {
      if (!this.#stopping.signal.aborted) await this.#watched(() => this.#buildIfDue()).catch(() => {});
      return callers;
    },
    { maxWeight: Number.POSITIVE_INFINITY, maxWaiting: Number.POSITIVE_INFINITY },
  );

  async #buildIfDue(): Promise<void> {
    const [claim] = await claimIfDue(this.#db, { everySeconds: this.#plan.everySeconds });
    if (!claim) return;

    const renewals = every((1000 * LEASE_SECONDS) / 3, "The builder's lease", this.#log, () =>
      this.#db.update(control).set({ heldUntil: leaseEnd }),
    );
    const order = {
      databaseUrl: this.#db.$client.options.connectionString,
      blobs: this.#blobs.location,
      version: claim.wanted,
      recipe: this.#plan,
    };
    const { signal } = this.#stopping;
    const failure = await runTask(new URL("snapshot.task.ts", import.meta.url), order, signal).then(
      () => undefined,
      (error: Error) => (signal.aborted ? undefined : error),
    );
    if (failure)
      this.#log.error({ err: failure }, `Snapshot ${claim.wanted} was not built, and will be retried`);
    await renewals.stop();
    await this.#db
      .update(control)
      .set({ failure: failure?.message ?? null, heldUntil: failure ? leaseEnd : sql`'-infinity'` });
  }
}
