// The workers. Each leases a host, takes a short turn at its queue, one request after another, and gives it back with the
// time at which it is next due. That lease is all the politeness there is, however many workers and crawls there are.
import { setTimeout as sleep } from "node:timers/promises";
import type { Blobs } from "@casebook/platform/blobs";
import { afterCommit, type Claim, type Db, isRefusal, Jobs, type Queries } from "@casebook/platform/db";
import { guardedAgent } from "@casebook/platform/egress";
import { batched, type Log, type Worker } from "@casebook/platform/flow";
import { and, eq, isNull, sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import type { Dispatcher } from "undici";
import type { Outcome } from "../api.ts";
import { crawls, hosts } from "../schema.ts";
import { advance, MAX_RUNNING, maxUrlsOf } from "./crawls.ts";
import { downloader } from "./download.ts";
import { admit, alreadyFound, type Lead, queueOf, rouse, settle } from "./frontier.ts";
import { dropPages, storePages, writing } from "./pages.ts";
import { Scout, type Visit } from "./scout.ts";
import { boundedMemory, type Memory, unseen } from "./seen.ts";

/** A turn ends at the first of these. It is far shorter than a lease, and is what a crash makes a host send again. */
const TURN_URLS = 32;
const TURN_MS = 2000;
const TURN_BYTES = 2 ** 21;
const BATCH_BYTES = 2 ** 23;
/** What a URL weighs, for those limits. */
const LEAD_BYTES = 200;
/** A page that was stored before is dropped after any of these. An error leaves it as it was. */
const DROPPING = new Set<Outcome | null>(["redirected", "noindex", "disallowed", "gone", "skipped"]);

interface Turn extends Claim {
  crawlId?: number;
  visits: Visit[];
  leads: Lead[];
  bytes: number;
  /** Null if the queue was empty. */
  dueInMs: number | null;
}

/** What an instance keeps for a crawl. All of it can be lost. */
interface Kit {
  agent: Dispatcher;
  scout: Scout;
  memory: Memory;
}

export class Crawler implements Worker {
  readonly counts: Record<string, number> = {};
  readonly #db: Db;
  readonly #blobs: Blobs;
  readonly #timeoutMs: number;
  readonly #onEnd: () => void;
  readonly #jobs: Jobs<object>;
  readonly #kits = new LRUCache<number, Kit>({
    max: 2 * MAX_RUNNING,
    fetchMethod: (crawlId) => this.#kitFor(crawlId),
    ignoreFetchAbort: true,
    dispose: ({ agent }) => void agent.close(),
  });

  /** `onEnd` hears when a crawl may have ended. */
  constructor(
    db: Db,
    blobs: Blobs,
    log: Log,
    { workers, timeoutMs }: { workers: number; timeoutMs: number },
    onEnd = () => {},
  ) {
    this.#db = db;
    this.#blobs = blobs;
    this.#timeoutMs = timeoutMs;
    this.#onEnd = onEnd;
    this.#jobs = new Jobs(db, log, {
      name: "the hosts' turns",
      key: hosts.host,
      columns: sql`host`,
      concurrency: workers,
      run: (claim, signal) => this.#serve(claim, signal),
    });
  }

  wake(): void {
    this.#jobs.wake();
  }

  /** The crawls that it keeps something for. */
  get crawlIds(): number[] {
    return [...this.#kits.keys()];
  }

  letGo(ended: number[]): void {
    for (const crawlId of ended) this.#kits.delete(crawlId);
  }

  async stop(): Promise<void> {
    await this.#jobs.stop();
    this.#kits.clear();
  }

  async #serve({ id: host, fence }: Claim, signal: AbortSignal): Promise<void> {
    const endsAt = performance.now() + TURN_MS;
    const entries = await queueOf(this.#db, host, TURN_URLS);
    const crawlId = entries[0]?.crawlId;
    const turn: Turn = { id: host, fence, crawlId, visits: [], leads: [], bytes: 0, dueInMs: null };
    if (crawlId === undefined) return this.#commit(turn);

    const { scout, memory } = await this.#kits.forceFetch(crawlId);
    let [dueAt, pages] = [0, 0];
    try {
      for (let entry = entries.shift(); entry && pages < entry.room && turn.bytes < TURN_BYTES; ) {
        if (Math.max(dueAt, performance.now()) > endsAt) break;
        // A timer can fire a little early.
        while (dueAt > performance.now()) await sleep(dueAt - performance.now(), undefined, { signal });
        const { visit, leads = [], restMs } = await scout.step(entry, signal);
        dueAt = performance.now() + restMs;
        for (const lead of leads) if (!memory.has(lead.url)) turn.leads.push(lead);
        turn.bytes += (visit?.page?.raw.length ?? 0) + LEAD_BYTES * leads.length;
        if (!visit) continue;
        turn.visits.push({ url: entry.url, ...visit });
        if (visit.page) pages++;
        entry = entries.shift();
      }
    } catch (error) {
      // An instance that is stopping keeps what it has. A request that it cut short still counts as one.
      if (!signal.aborted) throw error;
      dueAt = Math.max(dueAt, performance.now() + TURN_MS);
    }

    const fresh = await unseen(
      turn.leads.map(({ url }) => url),
      memory,
      (urls) => alreadyFound(this.#db, crawlId, urls),
    );
    turn.leads = turn.leads.filter(({ url }) => fresh.delete(url));
    turn.dueInMs = Math.max(0, dueAt - performance.now());
    await this.#commit(turn);
    if (turn.dueInMs > 0) setTimeout(this.#jobs.wake, turn.dueInMs + 1).unref();
  }

  /** The turns of many hosts share a transaction, and their raw pages a blob. */
  readonly #commit = batched<Turn, void>(
    (turns) =>
      writing(this.#db, async (tx) => {
        const claims = turns.map(({ id, fence, dueInMs }, index) => ({ id, fence, dueInMs, index }));
        const held = (await this.#jobs.release(tx, claims)).flatMap(({ index }) => turns[index] ?? []);
        for (const crawlId of new Set(held.flatMap((turn) => turn.crawlId ?? [])))
          await this.#record(
            tx,
            crawlId,
            held.filter((turn) => turn.crawlId === crawlId),
          );
        // A URL may have joined a queue since it was found empty.
        const idle = held.flatMap(({ id, dueInMs }) => (dueInMs === null ? id : []));
        if (idle.length > 0) await rouse(tx, idle);
        return turns.map(() => undefined);
      }),
    { weigh: ({ bytes }) => bytes, maxWeight: BATCH_BYTES, blamesAnItem: isRefusal },
  );

  async #record(tx: Queries, crawlId: number, turns: Turn[]): Promise<void> {
    const [crawl] = await tx
      .select()
      .from(crawls)
      .where(and(eq(crawls.id, crawlId), isNull(crawls.endedBy)));
    if (!crawl) return;
    // Hosts work side by side, and together may have fetched more than there is room for.
    const visits = turns
      .flatMap((turn) => turn.visits)
      .filter(({ page }) => !page || crawl.pages++ < crawl.maxPages);
    crawl.pages = Math.min(crawl.pages, crawl.maxPages);
    for (const { outcome } of visits)
      if (outcome) crawl.outcomes[outcome] = (crawl.outcomes[outcome] ?? 0) + 1;

    await settle(tx, crawlId, visits);
    await storePages(
      tx,
      this.#blobs,
      visits.flatMap(({ page }) => page ?? []),
    );
    await dropPages(
      tx,
      visits.flatMap(({ url, outcome }) => (DROPPING.has(outcome) ? url : [])),
    );
    const leads = turns.flatMap((turn) => turn.leads).sort((a, b) => a.depth - b.depth);
    crawl.found += await admit(tx, crawlId, leads, maxUrlsOf(crawl) - crawl.found);
    const hasEnded = await advance(tx, crawl);

    afterCommit(tx, () => {
      const memory = this.#kits.peek(crawlId)?.memory;
      for (const { url } of leads) memory?.add(url);
      for (const fate of visits.map(({ outcome }) => outcome ?? "retried"))
        this.counts[fate] = (this.counts[fate] ?? 0) + 1;
      if (hasEnded) this.#onEnd();
    });
  }

  async #kitFor(crawlId: number): Promise<Kit | undefined> {
    const [crawl] = await this.#db.select().from(crawls).where(eq(crawls.id, crawlId));
    if (!crawl) return undefined;
    // Connections are the crawl's own, so none that one crawl was allowed to open can serve another.
    const agent = guardedAgent({ allow: new Set(crawl.allowPrivate) }, { connections: 1 });
    const scout = new Scout(crawl, downloader(agent, this.#timeoutMs), this.#blobs);
    return { agent, scout, memory: boundedMemory(maxUrlsOf(crawl)) };
  }
}
