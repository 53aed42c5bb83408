// A last-writer-wins register. "Last" is by a hybrid logical clock: the wall clock, unless that is behind something
// already seen, and then a tick past that. So a write always wins over those that it knew of, however skewed the clocks.

export type Stamp = [wallMs: number, tick: number, node: string];

export interface Register {
  at: Stamp;
  value: string;
}

const compare = ([aMs, aTick, a]: Stamp, [bMs, bTick, b]: Stamp) =>
  aMs - bMs || aTick - bTick || +(a > b) - +(a < b);

/** Of two concurrent writes one is lost, without a trace. That is the price of never having siblings. */
export function mergeRegisters(a: Register, b: Register): Register {
  // A node that restarts with its clock set back can give out a stamp twice.
  const order = compare(a.at, b.at) || (a.value > b.value ? 1 : -1);
  return order > 0 ? a : b;
}

export class HybridClock {
  readonly #nowMs: () => number;
  #last: Stamp;

  constructor(node: string, nowMs: () => number) {
    this.#nowMs = nowMs;
    this.#last = [0, 0, node];
  }

  /** Later than every stamp that it has given, and than `seen`. */
  next(seen: Stamp = this.#last): Stamp {
    const node = this.#last[2];
    const [wallMs, tick] = compare(seen, this.#last) > 0 ? seen : this.#last;
    const nowMs = this.#nowMs();
    this.#last = nowMs > wallMs ? [nowMs, 0, node] : [wallMs, tick + 1, node];
    return this.#last;
  }
}
