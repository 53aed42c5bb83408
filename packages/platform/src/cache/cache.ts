// A read-through cache of one table: this process, then Redis, then a Bloom filter, then Postgres.
// A value is at most a second behind, or is marked stale. "No such key" is never behind at all.
import { setTimeout as sleep } from "node:timers/promises";
import type { PgColumn } from "drizzle-orm/pg-core";
import { LRUCache } from "lru-cache";
import { unavailable } from "../api/index.ts";
import { type Change, type Db, isRefusal, Journal } from "../db/index.ts";
import { batched, every, type Log, type Poller, type Worker, whileWanted } from "../flow/index.ts";
import type { Redis } from "../redis/index.ts";
import { KeyFilter } from "./filter.ts";
import { LocalTier } from "./local.ts";
import { SharedTier } from "./shared.ts";

const POLL_MS = 250;
const FRESH_MS = 1000;
/** How long a read waits for an overdue catch-up before it settles for a stale answer. */
const PATIENCE_MS = 500;

const DEFAULTS = {
  maxEntries: 100_000,
  maxBytes: 32 * 2 ** 20,
  redisTtlSeconds: 600,
  negativeTtlMs: 5000,
  /** At 1, every key is a "maybe", and no filter is kept. */
  falsePositiveRate: 0.001,
  keysPerLoad: 256,
  concurrentLoads: 4,
  /** How long to keep answering when Postgres cannot be reached. Raise it only for public data. */
  maxStaleMs: 0,
};

interface Options<Value> extends Partial<typeof DEFAULTS> {
  /** Names the entries in Redis. Change it when the shape of `Value` changes. */
  name: string;
  /** The unique column that is looked up, in a table that is journaled by it. */
  key: PgColumn;
  /** Reads these keys from Postgres, leaving out those that do not exist. Values must survive JSON. */
  load(keys: string[]): Promise<Map<string, Value>>;
  /** For a value that does not survive it as it is: makes one from its parsed JSON. */
  revive?(json: unknown): Value;
  bytesOf(value: Value): number;
  /** Makes the local tier a plain LRU. */
  admitAll?: boolean;
}

type Tier = "local" | "redis" | "negative" | "filter" | "postgres";

export interface Read<Value> {
  value: Value | undefined;
  tier: Tier;
  stale: boolean;
}

/** One trip beyond the local tier, shared by everyone who wants the key meanwhile. */
interface Flight<Value> {
  number: number;
  landing: Promise<{ value: Value | undefined; tier: Tier }>;
}

export class Cache<Value extends object> implements Worker {
  /** Reads so far, by the tier that answered. */
  readonly reads: Record<Tier, number> = { local: 0, redis: 0, negative: 0, filter: 0, postgres: 0 };
  readonly #local: LocalTier<Value>;
  readonly #shared: SharedTier<Value>;
  readonly #missing: LRUCache<string, true>;
  readonly #filter: KeyFilter | undefined;
  readonly #load: (key: string) => Promise<Value | undefined>;
  readonly #journal: Journal;
  readonly #follower: Poller;
  readonly #builder: Worker;
  readonly #maxStaleMs: number;
  readonly #flights = new Map<string, Flight<Value>>();
  #flightsBegun = 0;
  #syncedBelow = 0;
  /** Ends when the journal has caught up, or when patience has run out. Kept until it does catch up. */
  #overdue: Promise<unknown> | undefined;

  constructor(db: Db, redis: Redis, log: Log, given: Options<Value>) {
    const options = { ...DEFAULTS, ...given };
    this.#maxStaleMs = options.maxStaleMs;
    this.#local = new LocalTier(options);
    this.#shared = new SharedTier(redis, options.redisTtlSeconds, options.revive);
    this.#missing = new LRUCache({ max: 10_000, ttl: options.negativeTtlMs });
    this.#filter =
      options.falsePositiveRate < 1 ? new KeyFilter(db, options.key, options.falsePositiveRate) : undefined;
    this.#load = batched(
      async (keys: string[]) => {
        const found = await options.load(keys);
        return keys.map((key) => found.get(key));
      },
      { maxWeight: options.keysPerLoad, concurrency: options.concurrentLoads, blamesAnItem: isRefusal },
    );
    this.#journal = new Journal(db, options.key.table, {
      apply: (change) => this.#apply(change),
      restart: async (generation) => {
        this.#follower.wake();
        this.#shared.restart(`${options.name}:${generation.slice(0, 8)}:`, await this.#journal.recentEdits());
        for (const memory of [this.#local, this.#missing, this.#flights]) memory.clear();
        this.#filter?.discard();
      },
    });
    const { source } = this.#journal;
    this.#follower = whileWanted(POLL_MS, `Following ${source}`, log, () => this.sync());
    this.#builder = every(FRESH_MS, `Building the filter of ${source}`, log, async () =>
      this.#filter?.maintain(),
    );
  }

  /** Answers at once if it can, and otherwise with a promise: a local hit is most reads, and needs none. */
  get(key: string): Read<Value> | Promise<Read<Value>> {
    this.#follower.wake();
    if (this.#journal.ageMs < FRESH_MS) return this.#read(key, false);
    this.#overdue ??= Promise.race([
      this.sync().catch(() => {}),
      ...(this.#maxStaleMs > 0 ? [sleep(PATIENCE_MS)] : []),
    ]);
    return this.#overdue.then(() => {
      const { ageMs } = this.#journal;
      if (ageMs >= FRESH_MS + this.#maxStaleMs) throw unavailable("The database cannot be reached.");
      return this.#read(key, ageMs >= FRESH_MS);
    });
  }

  /** The values of many keys, in order. Those that miss locally share their round trips. */
  async getAll(keys: string[]): Promise<(Value | undefined)[]> {
    this.#follower.wake();
    if (this.#journal.ageMs >= FRESH_MS)
      return Promise.all(keys.map(async (key) => (await this.get(key)).value));
    const values = keys.map((key) => this.#local.get(key));
    const misses = keys.filter((_, i) => values[i] === undefined);
    this.reads.local += keys.length - misses.length;
    if (misses.length === 0) return values;
    const found = await Promise.all(misses.map((key) => this.#miss(key, false)));
    let next = 0;
    return values.map((value) => value ?? found[next++]?.value);
  }

  /** Takes in every change committed so far. Call it after an edit, so that this instance shows it at once. */
  async sync(): Promise<void> {
    await this.#journal.catchUp();
    this.#overdue = undefined;
    this.#syncedBelow = this.#journal.position;
  }

  /** Takes in the changes of one committed transaction, by its ID. It costs nothing if they already are in. */
  async syncPast(transactionId: number): Promise<void> {
    if (transactionId >= this.#syncedBelow) await this.sync();
  }

  async catchUp(): Promise<void> {
    await this.sync();
    await this.#filter?.maintain();
  }

  async stop(): Promise<void> {
    this.#filter?.discard();
    await Promise.all([this.#follower.stop(), this.#builder.stop()]);
  }

  #read(key: string, stale: boolean): Read<Value> | Promise<Read<Value>> {
    const value = this.#local.get(key);
    if (value === undefined) return this.#miss(key, stale);
    this.reads.local++;
    return { value, tier: "local", stale };
  }

  async #miss(key: string, stale: boolean): Promise<Read<Value>> {
    const begunBefore = this.#flightsBegun;
    for (;;) {
      const flight = this.#flights.get(key) ?? this.#takeOff(key);
      const { value, tier } = await flight.landing;
      // A flight that left before this read may have looked before the key was created. The next one cannot.
      if (value === undefined && flight.number <= begunBefore) continue;
      this.reads[tier]++;
      return { value, tier, stale: stale && tier === "redis" };
    }
  }

  #takeOff(key: string): Flight<Value> {
    // A change to the key strikes its flight from the list, and what that flight has read is then not kept.
    const isListed = () => this.#flights.get(key) === flight;

    const fly = async (): Flight<Value>["landing"] => {
      const cached = await this.#shared.get(key);
      if (cached !== undefined) {
        if (isListed()) this.#local.offer(key, cached);
        return { value: cached, tier: "redis" };
      }

      if (this.#whoDenies(key)) {
        // Another instance may have created the key a moment ago. Only a catch-up that begins now can tell.
        await this.#journal.catchUp();
        const tier = this.#whoDenies(key);
        if (tier) return { value: undefined, tier };
      }

      // The load will see every change so far, the key's own creation above all, so none counts against it.
      if (!this.#flights.has(key)) this.#flights.set(key, flight);
      const readAt = this.#journal.position;
      const value = await this.#load(key);
      if (isListed()) this.#keep(key, value, readAt);
      return { value, tier: "postgres" };
    };

    const landing = fly().finally(() => isListed() && this.#flights.delete(key));
    const flight: Flight<Value> = { number: ++this.#flightsBegun, landing };
    this.#flights.set(key, flight);
    return flight;
  }

  #keep(key: string, value: Value | undefined, readAt: number): void {
    if (value === undefined) this.#missing.set(key, true);
    else {
      this.#local.offer(key, value);
      this.#shared.set(key, value, readAt);
    }
  }

  #whoDenies(key: string): Tier | undefined {
    if (this.#missing.has(key)) return "negative";
    if (this.#filter?.mightContain(key) === false) return "filter";
  }

  #apply(change: Change): void {
    // Even with no reader here: at rest it would fall so far behind a busy table that it had to start again.
    this.#follower.wake();
    if (!change.created) this.#shared.noteEdit(change);
    for (const key of change.keys) {
      this.#filter?.add(key); // Even for an update, which may have changed the key itself.
      this.#local.delete(key);
      this.#missing.delete(key);
      this.#flights.delete(key);
    }
  }
}
