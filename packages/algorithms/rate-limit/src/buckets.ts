// The two buckets are one sum. Each call adds to a debt, which is paid off at a steady rate and has a ceiling.
// A token bucket lets a call through at once; a leaky one holds it until the debt before it is paid.
import type { Meter, Rate } from "./meter.ts";

export class Bucket implements Meter {
  readonly #rate: Rate;
  /** A call costs `windowMs`, and each millisecond pays off `limit`: the rate, without a fraction. */
  #debt = 0;
  #nowMs = 0;

  constructor(rate: Rate) {
    this.#rate = rate;
  }

  advance(nowMs: number): void {
    this.#debt = Math.max(0, this.#debt - (nowMs - this.#nowMs) * this.#rate.limit);
    this.#nowMs = nowMs;
  }

  remaining(): number {
    return this.#rate.burst - Math.ceil(this.#debt / this.#rate.windowMs);
  }

  nextMs(): number {
    const { limit, windowMs } = this.#rate;
    return this.#debt === 0 ? 0 : Math.ceil((this.#debt % windowMs || windowMs) / limit);
  }

  charge(calls: number): number {
    const { algorithm, limit, windowMs } = this.#rate;
    const delayMs = algorithm === "leaky-bucket" ? Math.ceil(this.#debt / limit) : 0;
    this.#debt += calls * windowMs;
    return delayMs;
  }
}
