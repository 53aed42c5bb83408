// An engine as it will be once the changes in hand are durable. A read-modify-write needs this view, or two in a row
// would both start from the same value. What is read here must not be told to anyone before `commit` has resolved.
import { isUnfit, unfit } from "./commits.ts";
import { byKey, type Change, type Engine, type Entry, type Page } from "./engine.ts";

/** A page of the range from `from` to `to`, with other changes laid over it. */
export function overlaid({ entries, next }: Page, from: string, to: string, changes: Iterable<Change>): Page {
  const values = new Map<string, string | null>(entries);
  for (const [key, value] of changes) if (key >= from && key < (next ?? to)) values.set(key, value);
  return { entries: [...values].filter((change): change is Entry => change[1] !== null).sort(byKey), next };
}

export class Overlay {
  readonly #engine: Engine;
  /** The latest change to each key, until the engine shows it. */
  readonly #pending = new Map<string, Change>();
  #staged: Change[] = [];
  #last = Promise.resolve();
  #failure: unknown;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  get(key: string): string | undefined {
    const change = this.#pending.get(key);
    return change ? (change[1] ?? undefined) : this.#engine.get(key);
  }

  scan(from: string, to: string, limit?: number): Page {
    return overlaid(this.#engine.scan(from, to, limit), from, to, this.#pending.values());
  }

  set(key: string, value: string | null): void {
    if (this.#failure) throw this.#failure;
    const change: Change = [key, value];
    // Now, or it would fail everyone else's changes along with it.
    if (isUnfit(change)) throw unfit();
    this.#pending.set(key, change);
    this.#staged.push(change);
  }

  /** Writes what has been set since the last call, all or nothing. Resolves once everything so far is durable. */
  commit(): Promise<void> {
    const changes = this.#staged;
    if (changes.length === 0) return this.#last;
    this.#staged = [];
    this.#last = this.#engine.write(changes).then(
      () => {
        for (const change of changes)
          if (this.#pending.get(change[0]) === change) this.#pending.delete(change[0]);
      },
      (error) => {
        this.#failure = error;
        throw error;
      },
    );
    return this.#last;
  }
}
