// The k most frequent keys of a stream, in fixed memory. Count-Min counts every key, and a heap remembers the names
// of the k with the highest estimates, lightest on top. A count is sometimes too high, never too low.
import { Heap } from "@casebook/heap";
import { CountMin } from "./count-min.ts";

interface Counted {
  key: string;
  count: number;
}

export class HeaviestKeys {
  readonly #size: number;
  readonly #sketch: CountMin;
  readonly #counts = new Map<string, number>();
  /** Its counts may lag those of the map. They only grow, so a lag matters only once it reaches the top. */
  readonly #heap = new Heap<Counted>((a, b) => a.count - b.count);

  /** Keeps `size` keys. `width` and `depth` are those of the sketch, which takes 4 bytes for each cell. */
  constructor(size: number, width: number, depth = 4) {
    this.#size = size;
    this.#sketch = new CountMin(width, depth);
  }

  add(key: string, times = 1): void {
    const count = this.#sketch.add(key, times);
    if (!this.#counts.has(key)) {
      if (this.#counts.size < this.#size) this.#heap.push({ key, count });
      else {
        const lightest = this.#lightest();
        if (!lightest || count <= lightest.count) return;
        this.#counts.delete(lightest.key);
        this.#heap.replace({ key, count });
      }
    }
    this.#counts.set(key, count);
  }

  /** For any key, among the heaviest or not. */
  estimate(key: string): number {
    return this.#sketch.estimate(key);
  }

  /** Heaviest first, and equal counts by key. Each count is the estimate as of that key's last addition. */
  top(): Counted[] {
    return Array.from(this.#counts, ([key, count]) => ({ key, count })).sort(
      (a, b) => b.count - a.count || (a.key < b.key ? -1 : 1),
    );
  }

  #lightest(): Counted | undefined {
    for (let top = this.#heap.peek(); top; top = this.#heap.peek()) {
      const count = this.#counts.get(top.key) ?? 0;
      if (count === top.count) return top;
      this.#heap.replace({ key: top.key, count });
    }
    return undefined;
  }
}
