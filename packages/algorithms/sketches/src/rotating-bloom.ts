// "Was this key seen lately?" A Bloom filter cannot forget one key, so there is one for each span of time, and
// whole filters are dropped. A key is never forgotten early, and at most one span late.
import { BloomFilter } from "./bloom.ts";

export class RotatingBloom {
  readonly #spanMs: number;
  readonly #newFilter: () => BloomFilter;
  /** Oldest first. */
  #spans: { endsAtMs: number; filter: BloomFilter }[] = [];

  /** The capacity and the rate are those of each span's filter. */
  constructor(spanMs: number, capacity: number, falsePositiveRate: number) {
    this.#spanMs = spanMs;
    this.#newFilter = () => new BloomFilter(capacity, falsePositiveRate);
  }

  get bytes(): number {
    return this.#spans.reduce((bytes, { filter }) => bytes + filter.bytes, 0);
  }

  add(key: string, nowMs: number): void {
    let span = this.#spans.at(-1);
    if (!span || span.endsAtMs <= nowMs) {
      span = { endsAtMs: nowMs - (nowMs % this.#spanMs) + this.#spanMs, filter: this.#newFilter() };
      this.#spans.push(span);
    }
    span.filter.add(key);
  }

  mightContain(key: string): boolean {
    return this.#spans.some(({ filter }) => filter.mightContain(key));
  }

  /** Drops the spans that lie wholly before `ms`. The one that holds `ms` stays: five minutes take six spans of one. */
  forgetBefore(ms: number): void {
    this.#spans = this.#spans.filter(({ endsAtMs }) => endsAtMs > ms);
  }
}
