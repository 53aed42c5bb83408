// Three ways to count the calls in a window. The fixed window is cheapest, and admits twice its limit across an
// edge. The log is exact, and keeps every call. The counter is in between.
import type { Meter, Rate } from "./meter.ts";

export class FixedWindow implements Meter {
  readonly #rate: Rate;
  #count = 0;
  #nowMs = 0;

  constructor(rate: Rate) {
    this.#rate = rate;
  }

  advance(nowMs: number): void {
    if (nowMs - (nowMs % this.#rate.windowMs) > this.#nowMs) this.#count = 0;
    this.#nowMs = nowMs;
  }

  remaining(): number {
    return this.#rate.limit - this.#count;
  }

  nextMs(): number {
    return this.#count === 0 ? 0 : this.#rate.windowMs - (this.#nowMs % this.#rate.windowMs);
  }

  charge(calls: number): number {
    this.#count += calls;
    return 0;
  }
}

export class SlidingLog implements Meter {
  readonly #rate: Rate;
  /** When each admitted call leaves the window, soonest first. */
  readonly #leavesAtMs: number[] = [];
  #nowMs = 0;

  constructor(rate: Rate) {
    this.#rate = rate;
  }

  advance(nowMs: number): void {
    while ((this.#leavesAtMs[0] ?? Number.POSITIVE_INFINITY) <= nowMs) this.#leavesAtMs.shift();
    this.#nowMs = nowMs;
  }

  remaining(): number {
    return this.#rate.limit - this.#leavesAtMs.length;
  }

  nextMs(): number {
    return (this.#leavesAtMs[0] ?? this.#nowMs) - this.#nowMs;
  }

  charge(calls: number): number {
    for (let call = 0; call < calls; call++) this.#leavesAtMs.push(this.#nowMs + this.#rate.windowMs);
    return 0;
  }
}

/** Counts by bucket, and supposes that the calls in the one bucket that is leaving the window came evenly. */
export class SlidingCounter implements Meter {
  readonly #rate: Rate;
  /** Those that had calls, oldest first. Each has wholly left the window at `goneAtMs`. */
  readonly #buckets: { goneAtMs: number; count: number }[] = [];
  #total = 0;
  #nowMs = 0;

  constructor(rate: Rate) {
    this.#rate = rate;
  }

  advance(nowMs: number): void {
    while (this.#buckets[0] && this.#buckets[0].goneAtMs <= nowMs)
      this.#total -= this.#buckets.shift()?.count ?? 0;
    this.#nowMs = nowMs;
  }

  remaining(): number {
    return this.#rate.limit - this.#total + (this.#buckets[0]?.count ?? 0) - this.#stillInOldest();
  }

  nextMs(): number {
    const [oldest] = this.#buckets;
    if (!oldest) return 0;
    const earlyByMs = Math.floor(((this.#stillInOldest() - 1) * this.#rate.bucketMs) / oldest.count);
    return oldest.goneAtMs - earlyByMs - this.#nowMs;
  }

  charge(calls: number): number {
    const { windowMs, bucketMs } = this.#rate;
    const goneAtMs = this.#nowMs - (this.#nowMs % bucketMs) + bucketMs + windowMs;
    const newest = this.#buckets.at(-1);
    if (newest?.goneAtMs === goneAtMs) newest.count += calls;
    else this.#buckets.push({ goneAtMs, count: calls });
    this.#total += calls;
    return 0;
  }

  #stillInOldest(): number {
    const [oldest] = this.#buckets;
    const { bucketMs } = this.#rate;
    return oldest
      ? Math.ceil((oldest.count * Math.min(bucketMs, oldest.goneAtMs - this.#nowMs)) / bucketMs)
      : 0;
  }
}
