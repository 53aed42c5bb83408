// The sockets and long polls that this instance holds. Every second each has its token checked again, and now
// and then its pulse. A stopping instance ends them a few at a time, so that they do not all return at once.
import { setTimeout as sleep } from "node:timers/promises";
import { Problem, unavailable } from "@casebook/platform/api";
import { isOutage } from "@casebook/platform/db";
import { every, type Log, type Worker } from "@casebook/platform/flow";
import type { Caller, Identity } from "@casebook/platform/identity";
import type { Cursor } from "./cursor.ts";
import type { Hub } from "./hub.ts";
import type { Presence } from "./presence.ts";
import type { Reader, Stream } from "./stream.ts";

const RECHECK_MS = 1000;
const TICKS_IN_A_BEAT = 50;
const MAX_FOR_A_USER = 32;
/** A handover takes this many steps of 50 ms, or fewer if that would end under 10 sessions at a time. */
const HANDOVER_STEPS = 100;

export const STOPPING = unavailable("This instance is stopping.");

export interface Session extends Reader {
  readonly caller: Caller;
  /** Called once in each heartbeat's time. */
  pulse(): void;
}

export class Sessions implements Worker {
  readonly #hub: Hub;
  readonly #identity: Identity;
  readonly #max: number;
  /** Each has its own tick for a pulse, so that those who came together do not beat together. */
  readonly #phases = new Map<Session, number>();
  readonly #workers: Worker[];
  #opened = 0;
  #stopping = false;

  constructor(hub: Hub, identity: Identity, { heartbeatMs }: Presence, max: number, log: Log) {
    this.#hub = hub;
    this.#identity = identity;
    this.#max = max;
    let tick = 0;
    this.#workers = [
      every(RECHECK_MS, "Checking tokens", log, () => this.catchUp()),
      every(heartbeatMs / TICKS_IN_A_BEAT, "Taking pulses", log, async () => {
        tick = (tick + 1) % TICKS_IN_A_BEAT;
        for (const [session, phase] of this.#phases) if (phase === tick) session.pulse();
      }),
    ];
  }

  get size(): number {
    return this.#phases.size;
  }

  /** Throws if there is no room for another session of this user. */
  admit({ userId }: Caller): void {
    if (this.#stopping) throw STOPPING;
    if (this.size >= this.#max) throw unavailable("This instance holds all the connections that it can.");
    if (this.#hub.streamsOf(userId).length >= MAX_FOR_A_USER)
      throw new Problem(429, `You already hold ${MAX_FOR_A_USER} connections.`, { retryAfterSeconds: 5 });
  }

  open(session: Session, cursor: Cursor): Stream {
    this.#phases.set(session, this.#opened++ % TICKS_IN_A_BEAT);
    return this.#hub.open(session, cursor);
  }

  close(session: Session, stream: Stream): void {
    if (this.#phases.delete(session)) this.#hub.close(stream);
  }

  async catchUp(): Promise<void> {
    let outage: unknown; // It holds for them all, and each check would wait to find that out.
    for (const session of this.#phases.keys()) {
      try {
        if (outage) throw outage;
        await this.#identity.recheck(session.caller);
      } catch (error) {
        if (isOutage(error)) outage = error;
        session.end(error);
      }
    }
  }

  async handOver(): Promise<void> {
    this.#stopping = true;
    const atOnce = Math.max(10, Math.ceil(this.size / HANDOVER_STEPS));
    while (this.size > 0) {
      for (const session of [...this.#phases.keys()].slice(0, atOnce)) session.end(STOPPING);
      await sleep(50);
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.#workers.map((worker) => worker.stop()));
  }
}
