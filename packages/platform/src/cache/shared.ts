// The Redis tier, which is never trusted. Each entry carries the journal position at which it was read from
// Postgres, and counts only if its key has not been edited since. So nothing is ever deleted from Redis,
// and neither a slow fill, a missed write nor an old snapshot can bring back an old value.
import { LRUCache } from "lru-cache";
import type { Change } from "../db/index.ts";
import type { Redis } from "../redis/index.ts";

const MAX_EDITS = 100_000;

export class SharedTier<Value> {
  readonly #redis: Redis;
  readonly #ttlSeconds: number;
  readonly #revive: ((json: unknown) => Value) | undefined;
  #prefix = "";
  /** Edits up to this position have been forgotten, so an entry that old proves nothing. */
  #horizon = Number.POSITIVE_INFINITY;
  readonly #editedAt = new LRUCache<string, number>({
    max: MAX_EDITS,
    dispose: (position, _key, reason) => {
      if (reason === "evict") this.#horizon = Math.max(this.#horizon, position);
    },
  });

  constructor(redis: Redis, ttlSeconds: number, revive?: (json: unknown) => Value) {
    this.#revive = revive;
    this.#redis = redis;
    this.#ttlSeconds = ttlSeconds;
  }

  restart(prefix: string, { edits, horizon }: { edits: Change[]; horizon: number }): void {
    this.#prefix = prefix;
    this.#horizon = horizon;
    this.#editedAt.clear();
    for (const edit of edits) this.noteEdit(edit);
  }

  noteEdit({ keys, position }: Change): void {
    for (const key of keys) this.#editedAt.set(key, Math.max(position, this.#editedAt.get(key) ?? 0));
  }

  /** Any trouble with Redis is a miss. */
  async get(key: string): Promise<Value | undefined> {
    try {
      const entry = await this.#redis.get(this.#prefix + key);
      if (entry === null) return undefined;
      const [readAt, value]: [number, Value] = JSON.parse(entry);
      const isCurrent = readAt > Math.max(this.#horizon, this.#editedAt.peek(key) ?? 0);
      return isCurrent ? (this.#revive?.(value) ?? value) : undefined;
    } catch {
      return undefined;
    }
  }

  set(key: string, value: Value, readAt: number): void {
    // Jitter, so that keys that were filled together do not all expire together.
    const ttlMs = Math.round(1000 * this.#ttlSeconds * (0.8 + 0.4 * Math.random()));
    this.#redis.set(this.#prefix + key, JSON.stringify([readAt, value]), "PX", ttlMs).catch(() => {});
  }
}
