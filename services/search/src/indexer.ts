// Decides when a segment is built, and by whom. Adding and merging are two jobs that any instance may lease, so a long
// merge never keeps new pages waiting. The leases only save work: two builders at once would both be right.
import type { Blobs } from "@casebook/platform/blobs";
import { type Claim, type Db, Jobs, type Queries, transaction } from "@casebook/platform/db";
import { type Log, until, type Worker } from "@casebook/platform/flow";
import { runTask } from "@casebook/platform/tasks";
import { isNotNull, type SQL, sql } from "drizzle-orm";
import type { Status } from "./api.ts";
import { lastDocument } from "./crawler/pages.ts";
import { chooseMerge } from "./merges.ts";
import { chores, control, crawls, documents, segments } from "./schema.ts";
import { indexedThrough, listSegments, lockSegments, type Plan } from "./segments.ts";

/** While a crawl goes on, its pages gather for this long. When it ends they are indexed at once. */
const GATHER_SECONDS = 3;
/** The most that goes into a new segment. */
const MAX_DOCUMENTS = 1_000_000;
const MAX_TEXT_BYTES = 750e6;
const RETRY_MS = 3000;

const hasGathered = sql`(select stored_at from ${documents} where id > ${indexedThrough} order by id limit 1)
  < now() - make_interval(secs => ${GATHER_SECONDS})`;
/** Of a row of `chores`. */
export const hasWork = sql`case name
  when 'add' then (select max(through) from ${crawls}) > ${indexedThrough} or ${hasGathered}
  else settled_at < (select layout from ${control}) end`;

export class Indexer implements Worker {
  readonly #db: Db;
  readonly #blobs: Blobs;
  readonly #log: Log;
  readonly #jobs: Jobs<{ layout: number }>;

  constructor(db: Db, blobs: Blobs, log: Log) {
    this.#db = db;
    this.#blobs = blobs;
    this.#log = log;
    this.#jobs = new Jobs(db, log, {
      name: "the index's chores",
      key: chores.name,
      where: hasWork,
      columns: sql`(select layout from ${control})`,
      concurrency: 2,
      run: (job, signal) => this.#work(job, signal),
    });
  }

  wake(): void {
    this.#jobs.wake();
  }

  /** Has these segments, or all, built again. */
  async condemn(which?: SQL): Promise<void> {
    await transaction(this.#db, async (tx) => {
      await lockSegments(tx);
      await tx.update(segments).set({ condemned: true }).where(which);
      await tx.update(control).set({ layout: sql`layout + 1` });
    });
    this.wake();
  }

  async status(): Promise<Status> {
    const stored = await listSegments(this.#db);
    const [failed] = await this.#db.select().from(chores).where(isNotNull(chores.failure));
    return {
      segments: stored.map(({ documents, dropped, bytes }) => ({ documents, dropped, bytes })),
      merging: stored.some(({ condemned }) => condemned),
      failure: failed?.failure ?? null,
    };
  }

  /** Waits for the pages that have been stored, and not for crawls, which may have hours to go. */
  async catchUp(): Promise<void> {
    const [{ last = 0 } = {}] = await this.#db.select({ last: lastDocument }).from(control);
    const isBehind = sql`${indexedThrough} < ${last} or exists (select from ${segments} where condemned)`;
    await until("the index", async () => (await this.#db.$count(control, isBehind)) === 0);
  }

  /** A build in hand is given up, for another instance to take. */
  stop(): Promise<void> {
    return this.#jobs.stop();
  }

  async #work({ id, fence, layout }: Claim & { layout: number }, signal: AbortSignal): Promise<void> {
    const release = (dueInMs: number, set: SQL) =>
      this.#jobs.release(this.#db, [{ id, fence, dueInMs }], set);
    const plan = await (id === "add" ? planAddition(this.#db) : planMerge(this.#db));
    if (!plan) return void (await release(0, sql`settled_at = ${layout}, failure = null`));

    const order = {
      databaseUrl: this.#db.$client.options.connectionString,
      blobs: this.#blobs.location,
      plan,
    };
    await runTask(new URL("segment.task.ts", import.meta.url), order, signal).then(
      () => release(0, sql`failure = null`),
      (err: Error) => {
        signal.throwIfAborted();
        this.#log.error({ err }, "A segment was not built, and will be retried");
        return release(RETRY_MS, sql`failure = ${err.message}`);
      },
    );
  }
}

export async function planAddition(db: Queries): Promise<Plan | undefined> {
  const { rows } = await db.execute<{ after: number; through: number | null }>(sql`
    select ${indexedThrough}::float8 as after, max(id)::float8 as through
    from (select id, sum(octet_length(text)) over (order by id) as bytes
          from ${documents} where id > ${indexedThrough} order by id limit ${MAX_DOCUMENTS}) as waiting
    where bytes <= ${MAX_TEXT_BYTES}`);
  const [{ after = 0, through } = {}] = rows;
  return through ? { after, through, replaces: [] } : undefined;
}

export async function planMerge(db: Queries): Promise<Plan | undefined> {
  const chosen = chooseMerge(await listSegments(db));
  const [first, last] = [chosen[0], chosen.at(-1)];
  return (
    first && last && { after: first.after, through: last.through, replaces: chosen.map(({ blob }) => blob) }
  );
}
