// The connections to each instance. A frozen instance leaves them open and says nothing, so those who are waiting
// on one would wait out the whole timeout. Once it has missed heartbeats and a probe too, they are cut.
import type { Duplex } from "node:stream";
import { every, type Log, type Worker } from "@casebook/platform/flow";
import type { Instances } from "@casebook/platform/service";
import { Pool } from "undici";

const SUSPECT_AFTER_BEATS = 2;
const PROBE_MS = 1000;

export class Connections implements Worker {
  readonly #open = new Map<string, { pool: Pool; sockets: Set<Duplex> }>();
  readonly #options: Pool.Options;
  readonly #watcher: Worker;

  /** `timeoutMs` is how long a service may take to begin its answer. It may then pause for twice that. */
  constructor(instances: Instances, timeoutMs: number, onFrozen: (origin: string) => void, log: Log) {
    this.#options = {
      connectTimeout: 2000,
      headersTimeout: timeoutMs,
      bodyTimeout: 2 * timeoutMs,
      keepAliveMaxTimeout: 30_000,
    };
    this.#watcher = every(250, "Watching for frozen instances", log, () =>
      Promise.all(
        [...this.#open].map(async ([origin, { pool, sockets }]) => {
          const isUnused = pool.stats.connected + pool.stats.size + sockets.size === 0;
          if (isUnused) return this.#cut(origin);
          // One that has only lost Postgres misses its heartbeats too, and is left to finish.
          if (instances.missedBeats(origin) < SUSPECT_AFTER_BEATS || (await answers(origin))) return;
          onFrozen(origin);
          await this.#cut(origin);
        }),
      ),
    );
  }

  to(origin: string): Pool {
    return this.#of(origin).pool;
  }

  /** A WebSocket has left its pool, and must be cut along with it. */
  keep(origin: string, socket: Duplex): void {
    const { sockets } = this.#of(origin);
    sockets.add(socket.once("close", () => sockets.delete(socket)));
  }

  async stop(): Promise<void> {
    await this.#watcher.stop();
    await Promise.all([...this.#open.keys()].map((origin) => this.#cut(origin)));
  }

  #of(origin: string) {
    const known = this.#open.get(origin);
    if (known) return known;
    const opened = { pool: new Pool(origin, this.#options), sockets: new Set<Duplex>() };
    this.#open.set(origin, opened);
    return opened;
  }

  async #cut(origin: string): Promise<void> {
    const { pool, sockets = [] } = this.#open.get(origin) ?? {};
    this.#open.delete(origin);
    for (const socket of sockets) socket.destroy();
    await pool?.destroy();
  }
}

const answers = (origin: string) =>
  fetch(`${origin}/healthz`, { method: "HEAD", signal: AbortSignal.timeout(PROBE_MS) }).then(
    () => true,
    () => false,
  );
