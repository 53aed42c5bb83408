// A hierarchical timing wheel, which works like the hands of a clock. A slot of the lowest level is one tick, and a
// slot of each level above is a whole turn of the one below. When a hand reaches a slot, its timers cascade to the
// levels below, so a timer moves at most once for each level, however many there are. None ever fires early.

const SLOTS = 64;

interface Level<Item> {
  ticksPerSlot: number;
  size: number;
  /** Two arrays, because an object for each timer would cost more than the rest of the wheel. */
  slots: ({ ticks: number[]; items: Item[] } | undefined)[];
}

export class TimingWheel<Item> {
  readonly #tickMs: number;
  readonly #levels: Level<Item>[] = [];
  #due: Item[] = [];
  #tick: number;

  constructor(tickMs: number, nowMs: number) {
    this.#tickMs = tickMs;
    this.#tick = Math.floor(nowMs / tickMs);
  }

  get size(): number {
    return this.#levels.reduce((size, level) => size + level.size, this.#due.length);
  }

  /** It fires at the first tick that is not before `atMs`. */
  add(atMs: number, item: Item): void {
    if (!Number.isFinite(atMs)) throw new RangeError(`A timer cannot be set for ${atMs}`);
    this.#place(Math.ceil(atMs / this.#tickMs), item);
  }

  /** Lets time pass, and returns what fell due: first what was overdue when it was added, then the rest by tick. */
  advance(nowMs: number): Item[] {
    const target = Math.floor(nowMs / this.#tickMs);
    while (this.#tick < target) {
      // Nothing can happen until the hand of the lowest level with a timer moves.
      const stride = this.#levels.find((level) => level.size > 0)?.ticksPerSlot;
      this.#tick = stride ? Math.min(target, (Math.floor(this.#tick / stride) + 1) * stride) : target;
      for (const level of this.#levels) {
        if (this.#tick % level.ticksPerSlot !== 0) break;
        this.#cascade(level);
      }
    }
    const due = this.#due;
    this.#due = [];
    return due;
  }

  #cascade(level: Level<Item>): void {
    const index = (this.#tick / level.ticksPerSlot) % SLOTS;
    const slot = level.slots[index];
    if (!slot) return;
    level.slots[index] = undefined;
    level.size -= slot.items.length;
    slot.items.forEach((item, i) => void this.#place(slot.ticks[i] ?? 0, item));
  }

  /** In the lowest level that reaches so far within one turn. */
  #place(tick: number, item: Item): void {
    if (tick <= this.#tick) return void this.#due.push(item);
    for (let depth = 0; ; depth++) {
      const level = this.#levels[depth] ?? this.#addLevel();
      if (tick - this.#tick >= level.ticksPerSlot * SLOTS) continue;
      const index = Math.floor(tick / level.ticksPerSlot) % SLOTS;
      const slot = level.slots[index] ?? { ticks: [], items: [] };
      level.slots[index] = slot;
      slot.ticks.push(tick);
      slot.items.push(item);
      level.size++;
      return;
    }
  }

  #addLevel(): Level<Item> {
    const slots = Array.from({ length: SLOTS }, () => undefined);
    const level = { ticksPerSlot: SLOTS ** this.#levels.length, size: 0, slots };
    this.#levels.push(level);
    return level;
  }
}
