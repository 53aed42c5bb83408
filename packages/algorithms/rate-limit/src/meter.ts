// What the five algorithms have in common. A meter is one client's account under one limit. Looking and charging
// are separate steps, so that a call under several limits can be charged to all of them or to none.

export const ALGORITHMS = [
  "token-bucket",
  "leaky-bucket",
  "fixed-window",
  "sliding-log",
  "sliding-counter",
] as const;

/** `limit` calls in each `windowMs`. All are whole numbers, so that no rounding can set two copies apart. */
export interface Rate {
  algorithm: (typeof ALGORITHMS)[number];
  limit: number;
  windowMs: number;
  /** What a token bucket holds, or how many calls a leaky one queues. */
  burst: number;
  /** The span of one of a sliding counter's buckets. It divides the window. */
  bucketMs: number;
}

export interface Meter {
  /** Lets time pass, up to `nowMs`. The other methods speak of that moment. */
  advance(nowMs: number): void;
  /** How many calls would be admitted. */
  remaining(): number;
  /** How long until `remaining` grows, or 0 if the meter is as good as new. */
  nextMs(): number;
  /** Returns how long the calls must wait their turn, which only a leaky bucket asks for. */
  charge(calls: number): number;
}
