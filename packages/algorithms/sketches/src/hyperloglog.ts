// Counts distinct things in at most 4 KiB, with a standard error of 1.6%. A hash picks one of 4,096
// registers, which keeps the longest run of leading zeros it has seen. Adding twice changes nothing.

const INDEX_BITS = 12;
const REGISTERS = 2 ** INDEX_BITS;
const RANK_BITS = 5;
const RANK_MASK = 2 ** RANK_BITS - 1;
const MAX_RANK = 32 - INDEX_BITS + 1;

/** Most sketches see a handful of things, so a sketch is a short list of marks until it has this many. */
const MAX_SPARSE = 128;
const SPARSE = 1;
const DENSE = 2;

export class HyperLogLog {
  /** Sparse: the highest mark of each register in use. Dense: the rank of every register. */
  #state: number[] | Uint8Array = [];

  /** All that a sketch needs of a 32-bit hash: a register and a rank, too little to recover the input. */
  static mark(hash: number): number {
    const rank = Math.min(Math.clz32(hash << INDEX_BITS) + 1, MAX_RANK);
    return ((hash >>> (32 - INDEX_BITS)) << RANK_BITS) | rank;
  }

  add(mark: number): void {
    const register = mark >>> RANK_BITS;
    const state = this.#state;
    if (state instanceof Uint8Array) {
      state[register] = Math.max(state[register] ?? 0, mark & RANK_MASK);
      return;
    }
    const at = state.findIndex((other) => other >>> RANK_BITS === register);
    if (at >= 0) state[at] = Math.max(state[at] ?? 0, mark);
    else if (state.push(mark) > MAX_SPARSE) {
      this.#state = new Uint8Array(REGISTERS);
      for (const other of state) this.add(other);
    }
  }

  /** Makes this the sketch of all that either has seen. */
  merge(other: HyperLogLog): void {
    const state = other.#state;
    for (const [i, held] of state.entries())
      this.add(state instanceof Uint8Array ? (i << RANK_BITS) | held : held);
  }

  /** Ertl's estimator (2017), which needs neither a switch to linear counting nor tables of biases. */
  estimate(): number {
    const state = this.#state;
    const ranks = state instanceof Uint8Array ? state : state.map((mark) => mark & RANK_MASK);
    const share = new Float64Array(MAX_RANK + 1);
    share[0] = 1 - ranks.length / REGISTERS;
    for (const rank of ranks) share[rank] = (share[rank] ?? 0) + 1 / REGISTERS;

    let sum = tau(1 - (share[MAX_RANK] ?? 0));
    for (let rank = MAX_RANK - 1; rank >= 1; rank--) sum = (sum + (share[rank] ?? 0)) / 2;
    return Math.round(REGISTERS / (2 * Math.LN2 * (sum + sigma(share[0]))));
  }

  /** A format byte, then three bytes a mark (sparse) or one byte a register (dense). */
  toBytes(): Buffer {
    const state = this.#state;
    if (state instanceof Uint8Array) return Buffer.concat([Uint8Array.of(DENSE), state]);
    const bytes = Buffer.allocUnsafe(1 + 3 * state.length);
    bytes[0] = SPARSE;
    for (const [i, mark] of state.entries()) bytes.writeUIntBE(mark, 1 + 3 * i, 3);
    return bytes;
  }

  static fromBytes(bytes: Buffer): HyperLogLog {
    const sketch = new HyperLogLog();
    if (bytes[0] === DENSE && bytes.length === 1 + REGISTERS) {
      sketch.#state = new Uint8Array(bytes.subarray(1));
    } else if (bytes[0] === SPARSE && bytes.length % 3 === 1) {
      const marks: number[] = [];
      for (let at = 1; at < bytes.length; at += 3) marks.push(bytes.readUIntBE(at, 3));
      sketch.#state = marks;
    } else throw new RangeError("These bytes are not a HyperLogLog sketch");
    return sketch;
  }
}

/** Corrects for empty registers, of which `x` is the share. */
function sigma(x: number): number {
  if (x === 1) return Number.POSITIVE_INFINITY;
  let sum = x;
  for (let k = 1; k <= 32; k++) sum += x ** (2 ** k) * 2 ** (k - 1);
  return sum;
}

/** Corrects for saturated registers, of which `1 - x` is the share. */
function tau(x: number): number {
  let sum = 1 - x;
  for (let k = 1; k <= 32; k++) sum -= (1 - x ** (2 ** -k)) ** 2 * 2 ** -k;
  return sum / 3;
}
