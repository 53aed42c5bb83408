// A ring of slots between threads, after the LMAX Disruptor. A producer claims a ticket with one atomic add, fills that
// ticket's slot in place with no lock, and publishes it. Consumers take tickets in the same way. Each slot has a word
// that says whose turn it is, so nothing is overwritten unread, and nothing is copied or allocated.

/** Words that different threads write are a cache line apart. */
const LINE_WORDS = 16;
const [SHAPE, CLAIMED, TAKEN, TURNS] = [0, LINE_WORDS, 2 * LINE_WORDS, 3 * LINE_WORDS];
/** Going to sleep costs more than this many looks. */
const SPINS = 200;

/** A producer goes `claim`, `awaitFree`, `publish`, and a consumer `take`, `awaitFull`, `release`. */
export class SharedRing {
  readonly buffer: SharedArrayBuffer;
  readonly #words: Int32Array;
  readonly #slots: Uint8Array[];

  /** `slots` is a power of two, from 2, so that tickets can wrap around. A finished ring of the same shape can give its buffer. */
  static create(slots: number, slotBytes: number, used?: SharedArrayBuffer): SharedRing {
    if (slots < 2 || (slots & (slots - 1)) !== 0) throw new RangeError(`A ring cannot have ${slots} slots`);
    const stride = Math.ceil(slotBytes / 64) * 64;
    const buffer = used ?? new SharedArrayBuffer(4 * (TURNS + slots * LINE_WORDS) + slots * stride);
    const words = new Int32Array(buffer, 0, TURNS + slots * LINE_WORDS).fill(0);
    words.set([slots, stride], SHAPE);
    for (let ticket = 0; ticket < slots; ticket++) words[TURNS + ticket * LINE_WORDS] = ticket;
    return new SharedRing(buffer);
  }

  /** Joins a ring that another thread has made. */
  constructor(buffer: SharedArrayBuffer) {
    const [slots = 0, stride = 0] = new Int32Array(buffer, SHAPE, 2);
    const words = new Int32Array(buffer, 0, TURNS + slots * LINE_WORDS);
    this.buffer = buffer;
    this.#words = words;
    this.#slots = Array.from(
      { length: slots },
      (_, i) => new Uint8Array(buffer, words.byteLength + i * stride, stride),
    );
  }

  get size(): number {
    return this.#slots.length;
  }

  /** A free slot still holds what its last consumer left in it, which can be an answer to the producer. */
  slot(ticket: number): Uint8Array {
    return this.#slots[ticket & (this.size - 1)] ?? new Uint8Array();
  }

  claim(): number {
    return Atomics.add(this.#words, CLAIMED, 1);
  }

  /** Blocks the thread. Returns false if the time ran out, and may then be called again. */
  awaitFree(ticket: number, timeoutMs?: number): boolean {
    return this.#await(ticket, ticket, timeoutMs);
  }

  publish(ticket: number): void {
    this.#pass(ticket, ticket + 1);
  }

  take(): number {
    return Atomics.add(this.#words, TAKEN, 1);
  }

  awaitFull(ticket: number, timeoutMs?: number): boolean {
    return this.#await(ticket, ticket + 1, timeoutMs);
  }

  release(ticket: number): void {
    this.#pass(ticket, ticket + this.size);
  }

  /** The word after a slot's turn counts the threads that sleep on it. */
  #turnOf(ticket: number): number {
    return TURNS + (ticket & (this.size - 1)) * LINE_WORDS;
  }

  #await(ticket: number, turn: number, timeoutMs = Number.POSITIVE_INFINITY): boolean {
    const words = this.#words;
    const at = this.#turnOf(ticket);
    for (let looks = 0; ; looks++) {
      const seen = Atomics.load(words, at);
      if (seen === (turn | 0)) return true;
      if (looks < SPINS) continue;
      Atomics.add(words, at + 1, 1);
      const outcome = Atomics.wait(words, at, seen, timeoutMs);
      Atomics.sub(words, at + 1, 1);
      if (outcome === "timed-out") return false;
    }
  }

  #pass(ticket: number, turn: number): void {
    const at = this.#turnOf(ticket);
    Atomics.store(this.#words, at, turn);
    if (Atomics.load(this.#words, at + 1) > 0) Atomics.notify(this.#words, at);
  }
}
