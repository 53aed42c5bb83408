// The in-process tier: an LRU with a doorman. Once it is full, a key gets in only if it is asked for more
// often than the key it would push out, so a scan of cold keys cannot flush the hot ones (TinyLFU).
import { CountMin } from "@casebook/sketches";
import { LRUCache } from "lru-cache";

/** Counts are halved after this many reads for each entry, so that yesterday's hot key can leave. */
const READS_PER_AGE = 10;

export interface LocalLimits<Value> {
  maxEntries: number;
  maxBytes: number;
  bytesOf(value: Value): number;
  /** No doorman: for keys such as posts, where the newest are the hottest and have had no time to prove it. */
  admitAll?: boolean;
}

export class LocalTier<Value extends object> {
  readonly #limits: LocalLimits<Value>;
  readonly #entries: LRUCache<string, Value>;
  readonly #popularity: CountMin | undefined;
  #reads = 0;

  constructor(limits: LocalLimits<Value>) {
    this.#limits = limits;
    this.#entries = new LRUCache({ max: limits.maxEntries, maxSize: limits.maxBytes });
    this.#popularity = limits.admitAll ? undefined : new CountMin(2 * limits.maxEntries);
  }

  /** Counts towards the key's popularity, whether it hits or not. */
  get(key: string): Value | undefined {
    this.#popularity?.add(key);
    if (++this.#reads % (READS_PER_AGE * this.#limits.maxEntries) === 0) this.#popularity?.halve();
    return this.#entries.get(key);
  }

  offer(key: string, value: Value): void {
    const { maxEntries, maxBytes, bytesOf } = this.#limits;
    const size = bytesOf(value);
    const isFull = this.#entries.size === maxEntries || this.#entries.calculatedSize + size > maxBytes;
    if (isFull && this.#popularity) {
      const [victim] = this.#entries.rkeys();
      if (victim !== undefined && this.#popularity.estimate(key) <= this.#popularity.estimate(victim)) {
        // The winner goes to the back of the line, or one overestimated key could keep everyone out.
        this.#entries.get(victim);
        return;
      }
    }
    this.#entries.set(key, value, { size });
  }

  delete(key: string): void {
    this.#entries.delete(key);
  }

  clear(): void {
    this.#entries.clear();
  }
}
