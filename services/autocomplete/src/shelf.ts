// The snapshot that this instance serves. A newer one is loaded and checked beside it, and then takes its place in
// one assignment, so no request sees part of each. One that is damaged is passed over, and built again.
import type { Blobs } from "@casebook/platform/blobs";
import type { Db } from "@casebook/platform/db";
import { batched, every, type Log, type Worker } from "@casebook/platform/flow";
import { Shards } from "@casebook/trie";
import { keptSnapshots, loadSnapshot } from "./snapshots.ts";

const POLL_MS = 1000;
/** An instance that cannot reach the blobs finds every snapshot missing, and must not keep the builder busy. */
const REPAIR_EVERY_MS = 60_000;

export class Shelf implements Worker {
  /** Undefined while there are snapshots and none of them will load. */
  current: { version: number; blob?: string; shards: Shards } | undefined;
  readonly loads = { loaded: 0, damaged: 0 };
  readonly #db: Db;
  readonly #blobs: Blobs;
  readonly #log: Log;
  readonly #rebuild: () => Promise<unknown>;
  readonly #poller: Worker;
  #damaged: string[] = [];
  #nextRepairAt = 0;

  constructor(db: Db, blobs: Blobs, log: Log, rebuild: () => Promise<unknown>) {
    this.#db = db;
    this.#blobs = blobs;
    this.#log = log;
    this.#rebuild = rebuild;
    this.#poller = every(POLL_MS, "Following snapshots", log, () => this.catchUp());
  }

  readonly catchUp = batched<void, void>(async (callers) => {
    await this.#takeNewest();
    return callers;
  });

  stop(): Promise<void> {
    return this.#poller.stop();
  }

  async #takeNewest(): Promise<void> {
    const kept = await keptSnapshots(this.#db);
    const [newest] = kept;
    if (!newest) {
      this.current ??= { version: 0, shards: new Shards() };
      return;
    }
    this.#damaged = this.#damaged.filter((blob) => kept.some((snapshot) => snapshot.blob === blob));

    for (const snapshot of kept) {
      // By name and not by version, which goes back when a database is restored.
      if (snapshot.blob === this.current?.blob) break;
      if (this.#damaged.includes(snapshot.blob)) continue;
      try {
        this.current = { ...snapshot, shards: await loadSnapshot(this.#blobs, snapshot) };
        this.loads.loaded++;
        break;
      } catch (err) {
        this.#log.warn({ err }, `Snapshot ${snapshot.version} cannot be used`);
        this.#damaged.push(snapshot.blob);
        this.loads.damaged++;
      }
    }

    if (this.#damaged.includes(newest.blob) && performance.now() >= this.#nextRepairAt) {
      await this.#rebuild();
      this.#nextRepairAt = performance.now() + REPAIR_EVERY_MS;
    }
  }
}
