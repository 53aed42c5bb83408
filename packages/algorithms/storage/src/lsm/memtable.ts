// The latest changes, in memory. The skip list keeps them in order, for scans and for writing them out. A map answers
// lookups, most of which miss, and would otherwise take some twenty comparisons each.
import { seededRandom } from "@casebook/hashing";
import type { Change } from "../engine.ts";
import { SkipList } from "../skip-list.ts";

const precedes = (a: string, b: string) => a < b;

export class Memtable {
  readonly #values = new Map<string, string | null>();
  readonly #sorted = new SkipList<string, string | null>(precedes, seededRandom(1));

  get size(): number {
    return this.#sorted.size;
  }

  /** Null if the key was deleted. */
  get(key: string): string | null | undefined {
    return this.#values.get(key);
  }

  set(key: string, value: string | null): void {
    this.#values.set(key, value);
    this.#sorted.set(key, value);
  }

  from(key: string): Iterable<Change> {
    return this.#sorted.from(key);
  }
}
