// From running totals to what a person wants to see: rates, ratios and a percentile, over the last few seconds.
import type { Reading, Totals } from "./scrape.ts";

const WINDOW_MS = 3500;

/** The recent readings of each source. A source that is no longer read is forgotten. */
export class Windows {
  #readings = new Map<string, Reading[]>();

  /** Takes the latest readings, and returns each source's counters as rates a second. */
  advance(latest: Map<string, Reading>): Map<string, Totals> {
    const before = this.#readings;
    this.#readings = new Map();
    const rates = new Map<string, Totals>();
    for (const [source, now] of latest) {
      const earlier = before.get(source) ?? [];
      const recent = earlier.filter(({ atMs }) => now.atMs - atMs <= WINDOW_MS);
      this.#readings.set(source, [...recent, now]);
      rates.set(source, ratesBetween(recent[0] ?? earlier.at(-1) ?? now, now));
    }
    return rates;
  }
}

function ratesBetween(from: Reading, to: Reading): Totals {
  const seconds = (to.atMs - from.atMs) / 1000;
  // A counter that went back was reset by a restart, and all of them have counted from zero since.
  const wasReset = Object.entries(from.totals).some(([name, total]) => (to.totals[name] ?? 0) < total);
  const rateOf = (name: string, total: number) =>
    seconds > 0 ? (total - (wasReset ? 0 : (from.totals[name] ?? 0))) / seconds : 0;
  return Object.fromEntries(Object.entries(to.totals).map(([name, total]) => [name, rateOf(name, total)]));
}

export function sum(all: Totals[]): Totals {
  const totals: Totals = {};
  for (const [name, value] of all.flatMap(Object.entries<number>)) totals[name] = (totals[name] ?? 0) + value;
  return totals;
}

export const hitRatio = ({ hits = 0, misses = 0 }: Totals) =>
  hits + misses > 0 ? hits / (hits + misses) : null;

/** As Prometheus does it: by a straight line within the bucket, and no further than the last bound. */
export function p99Ms(totals: Totals): number | null {
  const rank = 0.99 * (totals["le:+Inf"] ?? 0);
  if (rank === 0) return null;
  const buckets = Object.entries(totals)
    .flatMap(([name, count]) => (/^le:\d/.test(name) ? { ms: 1000 * Number(name.slice(3)), count } : []))
    .sort((a, b) => a.ms - b.ms);
  let below = { ms: 0, count: 0 };
  for (const bucket of buckets) {
    if (bucket.count >= rank)
      return below.ms + ((bucket.ms - below.ms) * (rank - below.count)) / (bucket.count - below.count);
    below = bucket;
  }
  return below.ms;
}
