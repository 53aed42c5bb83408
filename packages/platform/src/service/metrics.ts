// Prometheus metrics: those that every service has, and a cheap way to count on a hot path.
import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";

export type { Registry };

export function openMetrics(): Registry {
  const register = new Registry();
  collectDefaultMetrics({ register, eventLoopMonitoringPrecision: 500 });
  return register;
}

/** Returns the way to say that this instance has opened a client of a backing server. */
export function clientsOf(registry: Registry): (server: "postgres" | "redis" | "events") => void {
  const clients = new Gauge({
    name: "backing_clients",
    help: "Clients of each backing server",
    labelNames: ["server"],
    registers: [registry],
  });
  return (server) => clients.inc({ server });
}

/** Publishes plain numbers as a counter with one label. Counting is then `counts.local++`, with no lookup. */
export function countersFrom(
  registry: Registry,
  name: string,
  help: string,
  label: string,
  counts: Record<string, number>,
): void {
  new Counter({
    name,
    help,
    labelNames: [label],
    registers: [registry],
    collect() {
      this.reset();
      for (const [value, count] of Object.entries(counts)) this.inc({ [label]: value }, count);
    },
  });
}
