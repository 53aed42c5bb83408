// Limits that all instances keep together, in Redis and on its clock. Concurrent decisions share a round trip.
// A call is answered or fails within the store's patience, and none is sent while an earlier one is overdue.
import type { Result } from "ioredis";
import { batched } from "../flow/index.ts";
import type { Redis } from "../redis/index.ts";
import { type Check, type Decision, keyOf, type Limit, type Store } from "./limit.ts";
import { DECIDE } from "./script.ts";

declare module "ioredis" {
  interface RedisCommander<Context> {
    decideLimitsBuffer(keyCount: number, keys: string[], batch: string): Result<Buffer, Context>;
  }
}

/** A script may touch only one slot of a Redis Cluster, so every key carries the same hash tag. */
const TAG = "{limits}:";
export const PATIENCE_MS = 75;
/** How much later than its caller's patience a batch may still be run. */
const GRACE_MS = 100;

type Ask = { checks: Check[]; calls: number };

interface Options {
  patienceMs?: number;
  /** Replaces Redis's clock. Keys then expire an hour late. */
  clock?: () => number;
}

export class SharedStore implements Store {
  readonly #redis: Redis;
  readonly #patienceMs: number;
  readonly #clock: Options["clock"];
  readonly #ask = batched((asks: Ask[]) => this.#decide(asks), {
    // Lua can unpack about 8,000 values at once, and each key needs up to four.
    maxWeight: 1000,
    weigh: ({ checks }) => checks.length || 1,
    concurrency: 4,
    enough: 64,
  });
  #overdue = 0;
  /** Redis's clock less ours, as of the last answer. It errs on the high side. */
  #skewMs: number | undefined;
  roundTrips = 0;

  /** The client's own timeout must be longer than the patience, or an overdue call could not be told from a dead one. */
  constructor(redis: Redis, { patienceMs = PATIENCE_MS, clock }: Options = {}) {
    redis.defineCommand("decideLimits", { lua: DECIDE });
    this.#redis = redis;
    this.#patienceMs = patienceMs;
    this.#clock = clock;
  }

  /** False while a call would only fail. */
  get isUp(): boolean {
    return this.#overdue === 0 && this.#redis.status === "ready";
  }

  take(checks: Check[], calls: number): Promise<Decision> {
    return this.#ask({ checks, calls });
  }

  async #decide(asks: Ask[]): Promise<Decision[]> {
    if (!this.isUp) throw new Error("Redis is not answering");
    const keys: string[] = [];
    const plan: number[] = [];
    const rates: Limit[] = [];
    for (const { checks, calls } of asks) {
      plan.push(calls, checks.length);
      for (const check of checks) {
        keys.push(TAG + keyOf(check));
        plan.push(rates.indexOf(check.limit) + 1 || rates.push(check.limit));
      }
    }
    const sentAtMs = performance.now();
    const notAfterMs = this.#skewMs && this.#skewMs + sentAtMs + this.#patienceMs + GRACE_MS;
    const batch = JSON.stringify({ rates, plan, notAfterMs, nowMs: this.#clock?.() });

    this.roundTrips++;
    const answer = await this.#inTime(this.#redis.decideLimitsBuffer(keys.length, keys, batch));
    let read = 0;
    const next = () => answer.readDoubleLE(8 * read++);
    this.#skewMs = next() - sentAtMs;
    if (answer.length === 8) throw new Error("Redis got the batch too late");
    return asks.map(({ checks }) => ({
      granted: next(),
      delayMs: next(),
      standings: checks.map(({ limit }) => ({ limit, remaining: next(), nextMs: next() })),
    }));
  }

  #inTime(call: Promise<Buffer>): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      let state: "waiting" | "overdue" | "settled" = "waiting";
      const giveUp = () => {
        if (state === "settled") return;
        state = "overdue";
        this.#overdue++;
        reject(new Error("Redis did not answer in time"));
      };
      // One more look at the socket first: if it was this process that stalled, the answer is there.
      const timer = setTimeout(() => setImmediate(giveUp), this.#patienceMs);
      void call.then(resolve, reject).then(() => {
        clearTimeout(timer);
        if (state === "overdue") this.#overdue--;
        state = "settled";
      });
    });
  }
}
