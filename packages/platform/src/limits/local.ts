// Limits that one process keeps by itself. Memory is bounded: past the bound, the client who was heard from
// longest ago starts afresh.
import { type Meter, meterFor } from "@casebook/rate-limit";
import { LRUCache } from "lru-cache";
import { type Check, type Decision, keyOf, type Limit, monotonicMs, type Store } from "./limit.ts";

const MAX_BYTES = 16_000_000;

/** Roughly. A log keeps a number for each call, and a counter an object for each bucket that had one. */
function bytesOf({ algorithm, limit, windowMs, bucketMs }: Limit, remaining: number): number {
  if (algorithm === "sliding-log") return 450 + 12 * (limit - remaining);
  if (algorithm === "sliding-counter") return 450 + 64 * Math.min(limit - remaining, windowMs / bucketMs + 1);
  return 300;
}

export class LocalStore implements Store {
  readonly #meters = new LRUCache<string, { meter: Meter }>({ maxSize: MAX_BYTES });
  readonly #clock: () => number;

  constructor(clock = monotonicMs) {
    this.#clock = clock;
  }

  get size(): number {
    return this.#meters.size;
  }

  take(checks: Check[], calls: number): Decision {
    const nowMs = this.#clock();
    const accounts = checks.map((check) => {
      const key = keyOf(check);
      const meter = this.#meters.get(key)?.meter ?? meterFor(check.limit);
      meter.advance(nowMs);
      return { key, meter, limit: check.limit };
    });
    const granted = Math.min(calls, ...accounts.map(({ meter }) => meter.remaining()));
    let delayMs = 0;
    for (const { key, meter, limit } of granted > 0 ? accounts : []) {
      delayMs = Math.max(delayMs, meter.charge(granted));
      this.#keep(key, meter, limit);
    }
    const standings = accounts.map(({ meter, limit }) => ({
      limit,
      remaining: meter.remaining(),
      nextMs: meter.nextMs(),
    }));
    return { granted, delayMs, standings };
  }

  /** Charges calls that were admitted elsewhere, as far as there is room. It runs for every such call, and so does no more. */
  note(checks: Check[], calls: number): void {
    const nowMs = this.#clock();
    for (const check of checks) {
      const key = keyOf(check);
      const held = this.#meters.get(key);
      const meter = held?.meter ?? meterFor(check.limit);
      meter.advance(nowMs);
      const room = meter.remaining();
      if (room > 0) meter.charge(Math.min(calls, room));
      if (!held || check.limit.algorithm.startsWith("sliding")) this.#keep(key, meter, check.limit);
    }
  }

  /** Forgets the clients who were heard from longest ago, as far as their meters are as good as new. */
  expire(): void {
    for (const oldest of this.#meters.rvalues()) {
      oldest?.meter.advance(this.#clock());
      if (oldest?.meter.nextMs()) return;
      this.#meters.pop();
    }
  }

  /** A new wrapper each time, because the cache weighs a value only when it changes. */
  #keep(key: string, meter: Meter, limit: Limit): void {
    this.#meters.set(key, { meter }, { size: bytesOf(limit, meter.remaining()) });
  }
}
