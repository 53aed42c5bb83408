// The segments that this instance searches, in memory. New ones are loaded and checked beside the old, and then all take
// their place in one assignment, so no search sees part of a change. One that is damaged is built again.
import type { Blobs } from "@casebook/platform/blobs";
import { type Db, prepared } from "@casebook/platform/db";
import { batched, type Log } from "@casebook/platform/flow";
import { Index, type Segment } from "@casebook/postings";
import { sql } from "drizzle-orm";
import { control, documents, segments } from "./schema.ts";
import { indexedThrough, loadSegment, type Stored } from "./segments.ts";

/** An instance that cannot reach the blobs finds every segment missing, and must not keep the indexer busy. */
const REPAIR_EVERY_MS = 60_000;

export interface View {
  version: number;
  layout: number;
  index: Index;
}

const readVersion = prepared<{ version: number }>(sql`select version::float8 from ${control}`);

/** One statement, so that its parts agree. */
const readState = prepared<{ version: number; layout: number; stored: Stored[]; dropped: number[] }>(sql`
  select version::float8, layout::float8,
         (select coalesce(json_agg(segments order by after), '[]') from ${segments}) as stored,
         array(select id::float8 from ${documents} where dropped_after <= ${indexedThrough}) as dropped
  from ${control}`);

export class Shelf {
  /** Undefined until every segment has loaded once. */
  current: View | undefined;
  readonly #db: Db;
  readonly #blobs: Blobs;
  readonly #log: Log;
  readonly #repair: (blob: string) => Promise<void>;
  #loaded = new Map<string, Segment>();
  /** When each may be read again. */
  readonly #damaged = new Map<string, number>();
  /** Where the segments start that have been sent for repair since all last loaded. */
  readonly #repaired = new Set<number>();

  constructor(db: Db, blobs: Blobs, log: Log, repair: (blob: string) => Promise<void>) {
    this.#db = db;
    this.#blobs = blobs;
    this.#log = log;
    this.#repair = repair;
  }

  /**
   * Whether `current` now has all that was searchable when this was called. Searches share the question, and wait for
   * new pages, but not for a merge, which finds nothing new.
   */
  async confirm(): Promise<boolean> {
    const version = await this.#latestVersion();
    if (version !== this.current?.version) await this.catchUp();
    return version <= (this.current?.version ?? -1);
  }

  readonly catchUp = batched<void, void>(async (callers) => {
    // A merge deletes its inputs, so one that is missing may only have been replaced since the list was read.
    if (!(await this.#load(false))) await this.#load(true);
    return callers;
  });

  readonly #latestVersion = batched<void, number>(async (callers) => {
    const [{ version = 0 } = {}] = await readVersion(this.#db, {});
    return callers.map(() => version);
  });

  async #load(isSecondTry: boolean): Promise<boolean> {
    const [state] = await readState(this.#db, {});
    if (!state || state.layout === this.current?.layout) return true;
    const wanted = new Map<string, Segment>();
    for (const stored of state.stored) {
      const segment = this.#loaded.get(stored.blob) ?? (await this.#read(stored, isSecondTry));
      if (segment) wanted.set(stored.blob, segment);
    }
    this.#loaded = wanted;
    if (wanted.size < state.stored.length) return false;
    this.#damaged.clear();
    this.#repaired.clear();
    const { version, layout, dropped } = state;
    this.current = { version, layout, index: new Index([...wanted.values()], new Set(dropped)) };
    return true;
  }

  async #read(stored: Stored, isSecondTry: boolean): Promise<Segment | undefined> {
    if (performance.now() < (this.#damaged.get(stored.blob) ?? 0)) return undefined;
    try {
      return await loadSegment(this.#blobs, stored);
    } catch (err) {
      if (!isSecondTry) return undefined;
      this.#log.warn({ err }, `The segment ${stored.blob} cannot be used`);
      // A repair that is itself damaged is left until its time has passed.
      if (!this.#repaired.has(stored.after) || this.#damaged.has(stored.blob))
        await this.#repair(stored.blob);
      this.#repaired.add(stored.after);
      this.#damaged.set(stored.blob, performance.now() + REPAIR_EVERY_MS);
    }
  }
}
