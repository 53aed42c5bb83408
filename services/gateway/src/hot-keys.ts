// The busiest keys of the last minute or two, in fixed memory however many keys there are. A sketch cannot forget,
// so there are two, and each minute the older is replaced.
import { HeaviestKeys } from "@casebook/sketches";

const TOP = 20;
/** A count is over by more than 1/6,000 of all requests less than once in 50 times. */
const WIDTH = 16_384;

const begin = () => ({ keys: new HeaviestKeys(5 * TOP, WIDTH), since: new Date() });

export class HotKeys {
  #older = begin();
  #newer = begin();

  add(key: string): void {
    this.#newer.keys.add(key);
  }

  rotate(): void {
    [this.#older, this.#newer] = [this.#newer, begin()];
  }

  report() {
    const [older, newer] = [this.#older.keys, this.#newer.keys];
    const items = [...new Set([...newer.top(), ...older.top()].map(({ key }) => key))]
      .map((key) => ({ key, count: older.estimate(key) + newer.estimate(key) }))
      .sort((a, b) => b.count - a.count);
    return { items: items.slice(0, TOP), since: this.#older.since.toISOString() };
  }
}
