// The state of the whole stack. It is measured only while someone is looking, about once a second however many
// they are, and a part that is dead or frozen shows as such without holding up the rest for long.
import { setTimeout as sleep } from "node:timers/promises";
import type { Instances } from "@casebook/platform/service";
import { LRUCache } from "lru-cache";
import type { MapState } from "./api.ts";
import { hitRatio, p99Ms, sum, Windows } from "./rates.ts";
import { type Reading, scrape } from "./scrape.ts";
import type { Probe } from "./servers.ts";

const EVERY_MS = 1000;
const PATIENCE_MS = 1500;
/** After a pause this long, a rate since the last look would say nothing about now. */
const PAUSE_MS = 5000;

/** Resolves with nothing if `read` fails or is slow. While one call hangs, no other is made. */
function patiently<Value>(read: () => Promise<Value>) {
  let pending: Promise<(Value & { atMs: number }) | undefined> | undefined;
  return () => {
    pending ??= read()
      .then((value) => ({ ...value, atMs: performance.now() }))
      .catch(() => undefined)
      .finally(() => {
        pending = undefined;
      });
    return Promise.race([pending, sleep(PATIENCE_MS, undefined, { ref: false })]);
  };
}

/** With `wait` it gives the next reading, and otherwise the last one if that is fresh. */
export type LiveMap = (wait: boolean) => Promise<MapState>;

export function liveMap(services: string[], instances: Instances, probes: Probe[]): LiveMap {
  const readers = probes.map(({ read, ...server }) => ({ server, read: patiently(read) }));
  let windows = new Windows();
  let lookedAtMs = Number.NEGATIVE_INFINITY;

  async function look(): Promise<MapState> {
    const [members, servers] = await Promise.all([
      Promise.all(
        instances.alive.map(async (instance) => ({
          ...instance,
          reading: await scrape(instance.url).catch(() => undefined),
        })),
      ),
      Promise.all(readers.map(async ({ server, read }) => ({ ...server, reading: await read() }))),
    ]);
    const latest = new Map<string, Reading>();
    for (const { url, reading } of members) if (reading) latest.set(url, reading);
    for (const { name, reading } of servers) if (reading) latest.set(name, reading);
    const rates = windows.advance(latest);
    lookedAtMs = performance.now();

    return {
      at: new Date().toISOString(),
      services: services.map((name) => {
        const own = members.filter(({ service }) => service === name);
        const totals = sum(own.map(({ url }) => rates.get(url) ?? {}));
        return {
          name,
          instances: own.map(({ pid, reading }) => ({
            pid,
            answering: reading !== undefined,
            upSeconds: reading ? Math.max(0, Date.now() - reading.startedAtMs) / 1000 : null,
          })),
          uses: [...new Set(own.flatMap(({ reading }) => reading?.uses ?? []))],
          requests: totals.requests ?? 0,
          errors: totals.errors ?? 0,
          p99Ms: p99Ms(totals),
          hitRatio: hitRatio(totals),
          bytes: own.reduce((bytes, { reading }) => bytes + (reading?.bytes ?? 0), 0),
        };
      }),
      servers: servers.map(({ reading, ...server }) => ({
        ...server,
        answering: reading !== undefined,
        operations: rates.get(server.name)?.operations ?? 0,
        hitRatio: hitRatio(rates.get(server.name) ?? {}),
        bytes: reading?.bytes ?? null,
      })),
      topics: servers.flatMap(({ reading }) => reading?.topics ?? []),
    };
  }

  const shared = new LRUCache<"map", MapState>({
    max: 1,
    ttl: EVERY_MS,
    async fetchMethod() {
      const sinceMs = performance.now() - lookedAtMs;
      if (sinceMs > PAUSE_MS) {
        // A rate takes two readings.
        windows = new Windows();
        await look();
      }
      await sleep(sinceMs > PAUSE_MS ? EVERY_MS / 4 : Math.max(0, EVERY_MS - sinceMs));
      return look();
    },
  });
  return (wait) => shared.forceFetch("map", { forceRefresh: wait });
}
