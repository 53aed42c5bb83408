// Picks an instance of a service: the next in turn, or a user's own on a ring. One that has just refused a
// connection goes to the back for a moment, which covers the seconds between its crash and its heartbeat being missed.
import { Ring } from "@casebook/hashing";
import type { Instances } from "@casebook/platform/service";

const AVOID_MS = 1000;

export interface Upstream {
  service: string;
  url: string;
}

interface Pool {
  members: { name: string }[];
  turn: number;
  ring?: Ring<{ name: string }>;
}

export class Balancer {
  readonly #instances: Instances;
  readonly #fixed: Upstream[];
  readonly #avoided = new Set<string>();
  #listed: Instances["alive"] | undefined;
  #pools = new Map<string, Pool>();

  /** `fixed` are servers that send no heartbeat, and are always listed. */
  constructor(instances: Instances, fixed: Upstream[] = []) {
    this.#instances = instances;
    this.#fixed = fixed;
  }

  get services(): string[] {
    return [...this.#current().keys()];
  }

  /** The origin of an instance that is not among those already `tried`. Every gateway picks the same for an `affinity`. */
  pick(service: string, tried: string[], affinity?: string): string | undefined {
    const pool = this.#current().get(service);
    if (!pool) return undefined;
    let lastResort: string | undefined;
    for (const { name } of affinity === undefined ? inTurn(pool) : ringOf(pool).successors(affinity)) {
      if (tried.includes(name)) continue;
      if (!this.#avoided.has(name)) return name;
      lastResort ??= name;
    }
    return lastResort;
  }

  avoid(origin: string): void {
    if (this.#avoided.has(origin)) return;
    this.#avoided.add(origin);
    setTimeout(() => this.#avoided.delete(origin), AVOID_MS).unref();
  }

  #current(): Map<string, Pool> {
    if (this.#listed === this.#instances.alive) return this.#pools;
    this.#listed = this.#instances.alive;
    const before = this.#pools;
    this.#pools = new Map();
    for (const { service, url } of [...this.#listed, ...this.#fixed]) {
      const pool = this.#pools.get(service) ?? { members: [], turn: before.get(service)?.turn ?? 0 };
      pool.members.push({ name: url });
      this.#pools.set(service, pool);
    }
    return this.#pools;
  }
}

function inTurn(pool: Pool): Pool["members"] {
  const first = pool.turn++ % pool.members.length;
  return first === 0 ? pool.members : [...pool.members.slice(first), ...pool.members.slice(0, first)];
}

function ringOf(pool: Pool) {
  pool.ring ??= new Ring(pool.members);
  return pool.ring;
}
