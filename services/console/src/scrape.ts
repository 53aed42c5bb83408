// One instance's Prometheus metrics, reduced to the running totals that the map is drawn from.
import { LONG_POLL } from "@casebook/platform/service";
import { z } from "zod";

const TIMEOUT_MS = 1500;
/** Watching is not traffic. */
const PROBES = /^\/(metrics|healthz|readyz|catch-up)$/;

const sample = z.object({
  metricName: z.string().optional(),
  labels: z.record(z.string(), z.coerce.string()).default({}),
  value: z.number().catch(0),
});
const families = z.array(z.object({ name: z.string(), values: z.array(sample) }));

/** Counters by name. `le:0.005` is how many requests took at most 5 ms. */
export type Totals = Record<string, number>;

export interface Reading {
  atMs: number;
  totals: Totals;
}

export async function scrape(url: string) {
  const request = { headers: { accept: "application/json" }, signal: AbortSignal.timeout(TIMEOUT_MS) };
  const metrics = families.parse(await (await fetch(`${url}/metrics`, request)).json());
  const samplesOf = (name: string) => metrics.find((family) => family.name === name)?.values ?? [];
  const totals: Totals = {};
  const add = (name: string, value: number) => {
    totals[name] = (totals[name] ?? 0) + value;
  };

  for (const { metricName, labels, value } of samplesOf("http_request_duration_seconds")) {
    if (PROBES.test(labels.route ?? "")) continue;
    if (labels.le && labels.route !== LONG_POLL) add(`le:${labels.le}`, value);
    if (!metricName?.endsWith("_count")) continue;
    add("requests", value);
    if (Number(labels.status) >= 500) add("errors", value);
  }
  for (const { labels, value } of samplesOf("cache_reads_total"))
    add(labels.tier === "postgres" || labels.tier === "trie" ? "misses" : "hits", value);

  return {
    atMs: performance.now(),
    totals,
    startedAtMs: 1000 * (samplesOf("process_start_time_seconds")[0]?.value ?? 0),
    bytes: samplesOf("process_resident_memory_bytes")[0]?.value ?? 0,
    uses: samplesOf("backing_clients").flatMap(({ labels }) => labels.server ?? []),
  };
}
