// The connections to each instance, and whether it is keeping up. A probe tells, since it waits in the instance's queue
// like any request, but is never slow for reasons of its own. An instance that lags is sent no more than it can work
// off. One that is frozen, or goes on lagging, has its connections cut, so that nobody waits out the whole timeout.
import type { Duplex } from "node:stream";
import { type Log, type Poller, type Worker, whileWanted } from "@casebook/platform/flow";
import type { Instances } from "@casebook/platform/service";
import { Pool } from "undici";

const SUSPECT_AFTER_BEATS = 2;
const PROBE_MS = 1000;
/** With this many requests in hand an instance is probed. */
const PROBED = 16;
/** With this many, one that lags is sent no more. */
export const BUSY = 64;
/** For how long a late probe counts. */
const LAG_MS = 3000;
const LATE_PROBES_BEFORE_CUT = 3;

interface Line {
  pool: Pool;
  sockets: Set<Duplex>;
  lateProbes: number;
  lagsUntilMs: number;
}

export class Connections implements Worker {
  readonly #lines = new Map<string, Line>();
  readonly #instances: Instances;
  readonly #onFrozen: (origin: string) => void;
  readonly #options: Pool.Options;
  readonly #watcher: Poller;

  /** `timeoutMs` is how long a service may take to begin its answer. It may then pause for twice that. */
  constructor(instances: Instances, timeoutMs: number, onFrozen: (origin: string) => void, log: Log) {
    this.#instances = instances;
    this.#onFrozen = onFrozen;
    this.#options = {
      connectTimeout: 2000,
      headersTimeout: timeoutMs,
      bodyTimeout: 2 * timeoutMs,
      keepAliveMaxTimeout: 30_000,
    };
    this.#watcher = whileWanted(250, "Watching the instances", log, () =>
      Promise.all([...this.#lines].map(([origin, line]) => this.#inspect(origin, line))),
    );
  }

  /** Nothing, if the instance is overloaded. A request that has already waited elsewhere is the first to be turned away. */
  to(origin: string, isRetry: boolean): Pool | undefined {
    this.#watcher.wake();
    const line = this.#lineTo(origin);
    return lags(line) && (isRetry || line.pool.stats.size >= BUSY) ? undefined : line.pool;
  }

  /** A WebSocket has left its pool, and must be cut along with it. */
  keep(origin: string, socket: Duplex): void {
    const { sockets } = this.#lineTo(origin);
    sockets.add(socket.once("close", () => sockets.delete(socket)));
  }

  async stop(): Promise<void> {
    await this.#watcher.stop();
    await Promise.all([...this.#lines].map(([origin, line]) => this.#close(origin, line)));
  }

  async #inspect(origin: string, line: Line): Promise<void> {
    const { size: inHand, connected } = line.pool.stats;
    if (inHand + line.sockets.size > 0) this.#watcher.wake();
    else if (connected === 0 && !lags(line)) return this.#close(origin, line);

    // One that has only lost Postgres misses its heartbeats too, but answers, and is left to finish.
    const isSilent = this.#instances.missedBeats(origin) >= SUSPECT_AFTER_BEATS;
    if (!(isSilent || inHand >= PROBED || lags(line))) {
      line.lateProbes = 0;
      return;
    }
    const outcome = await probe(origin);
    // One that is stopping refuses the probe at once, and is left to finish too.
    if (outcome === "answered" || (outcome === "refused" && !isSilent)) {
      // Twice in a row, or an overloaded instance would be flooded again after each lucky probe.
      if (line.lateProbes === 0) line.lagsUntilMs = 0;
      line.lateProbes = 0;
      return;
    }
    line.lagsUntilMs = performance.now() + LAG_MS;
    if (isSilent) {
      this.#onFrozen(origin);
      for (const socket of line.sockets) socket.destroy();
    } else if (++line.lateProbes < LATE_PROBES_BEFORE_CUT) return;

    const { pool } = line;
    Object.assign(line, { pool: new Pool(origin, this.#options), lateProbes: 0 });
    await pool.destroy();
  }

  #lineTo(origin: string): Line {
    const known = this.#lines.get(origin);
    if (known) return known;
    const line = {
      pool: new Pool(origin, this.#options),
      sockets: new Set<Duplex>(),
      lateProbes: 0,
      lagsUntilMs: 0,
    };
    this.#lines.set(origin, line);
    return line;
  }

  async #close(origin: string, { pool, sockets }: Line): Promise<void> {
    this.#lines.delete(origin);
    for (const socket of sockets) socket.destroy();
    await pool.destroy();
  }
}

const lags = ({ lagsUntilMs }: Line) => lagsUntilMs > 0 && lagsUntilMs > performance.now();

const probe = (origin: string) =>
  fetch(`${origin}/healthz`, {
    method: "HEAD",
    redirect: "manual",
    signal: AbortSignal.timeout(PROBE_MS),
  }).then(
    () => "answered",
    ({ name }) => (name === "TimeoutError" ? "late" : "refused"),
  );
