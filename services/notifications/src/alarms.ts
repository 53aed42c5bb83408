// A timing wheel on this process's clock. It ticks only while it holds something, and what it holds is only ever a
// reminder of a row in Postgres: one that is dropped, or lost in a crash, is made up for by the next poll.
import { TimingWheel } from "@casebook/timers";

/** What is further off than this stays in Postgres alone. */
export const NEAR_MS = 30_000;
export const TICK_MS = 20;
const MAX_ALARMS = 200_000;

export class Alarms<Item> {
  readonly #wheel = new TimingWheel<Item>(TICK_MS, performance.now());
  readonly #ring: (items: Item[]) => void;
  #ticker: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(ring: (items: Item[]) => void) {
    this.#ring = ring;
  }

  get room(): number {
    return MAX_ALARMS - this.#wheel.size;
  }

  set(inMs: number, item: Item): void {
    if (inMs > NEAR_MS || this.room <= 0 || this.#stopped) return;
    this.#wheel.add(performance.now() + inMs, item);
    this.#ticker ??= setTimeout(this.#tick, TICK_MS);
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#ticker);
  }

  readonly #tick = () => {
    const due = this.#wheel.advance(performance.now());
    this.#ticker = this.#wheel.size > 0 ? setTimeout(this.#tick, TICK_MS) : undefined;
    if (due.length > 0) this.#ring(due);
  };
}
