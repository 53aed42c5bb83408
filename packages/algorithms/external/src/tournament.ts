// The tuned loop of the k-way merge: a tree of losers, with offset-value codes (Conner, 1977). Each run's first record
// has a code that says where it first differs from the record that beat it, and by which byte. Two records that lost
// to the same one are in the order of their codes, so most matches compare two integers. A heap would read the start
// that the records share again at every level, and is three times as slow on sixty runs of URLs.
import type { Cursor } from "./runs.ts";
import { copy, lesser, matching } from "./spans.ts";

const SAME = 0;
const ENDED = 0x7fffffff;
/** Records that share more than this all get one code, and are compared. */
const MAX_OFFSET = 0x3fffff;

/** A record that shares more comes sooner, and has a lower code. */
function codeOf({ view, start, end }: Cursor, shared: number): number {
  if (start + shared === end) return SAME;
  return shared < MAX_OFFSET ? ((MAX_OFFSET - shared) << 8) | view.getUint8(start + shared) : 1;
}

const sharedBy = (code: number) => MAX_OFFSET - (code >> 8);

export class Tournament {
  /** Whether the winner is the same as the one before. */
  isRepeat = false;
  readonly #runs: Cursor[];
  readonly #codes: Int32Array;
  /** The run that lost at each node. The children of node i are 2i and 2i + 1, and the runs are the leaves. */
  readonly #losers: Int32Array;
  /** A copy of the winner, as its run may read over it. */
  readonly #last: DataView;
  #lastLength = 0;
  #winner = -1;

  constructor(runs: Cursor[], last: DataView) {
    this.#runs = runs;
    this.#codes = Int32Array.from(runs, (run) => (run.next() ? codeOf(run, 0) : ENDED));
    this.#losers = new Int32Array(runs.length);
    this.#last = last;
  }

  /** Returns the run whose record is next. */
  next(): Cursor | undefined {
    const isFirst = this.#winner < 0;
    this.#winner = isFirst ? this.#build(1) : this.#replay(this.#winner);
    const run = this.#runs[this.#winner];
    const code = this.#codes[this.#winner] ?? ENDED;
    if (!run || code === ENDED) return;
    this.isRepeat = code === SAME && !isFirst;
    if (code !== SAME) copy(run.view, run.start + sharedBy(code), run.end, this.#last, sharedBy(code));
    this.#lastLength = run.end - run.start;
    return run;
  }

  #build(node: number): number {
    const { length } = this.#runs;
    if (node >= length) return node - length;
    this.#losers[node] = this.#build(2 * node);
    return this.#play(node, this.#build(2 * node + 1));
  }

  /** The winner's run steps on, and meets those that the winner beat on its way up. */
  #replay(winner: number): number {
    const run = this.#runs[winner];
    if (run?.next()) {
      const shared = matching(
        run.view,
        run.start,
        this.#last,
        0,
        lesser(run.end - run.start, this.#lastLength),
      );
      this.#codes[winner] = codeOf(run, shared);
    } else this.#codes[winner] = ENDED;
    for (let node = (winner + this.#runs.length) >> 1; node > 0; node >>= 1)
      winner = this.#play(node, winner);
    return winner;
  }

  #play(node: number, challenger: number): number {
    const holder = this.#losers[node] ?? 0;
    const code = this.#codes[challenger] ?? ENDED;
    const lead = (this.#codes[holder] ?? ENDED) - code;
    // All ones if the holder wins. A branch here would be mispredicted half the time.
    const swaps =
      lead !== 0
        ? lead >> 31
        : code === SAME || code === ENDED
          ? 0
          : this.#breakTie(challenger, holder, code);
    const difference = (challenger ^ holder) & swaps;
    this.#losers[node] = holder ^ difference;
    return challenger ^ difference;
  }

  /** Compares the records, and gives the loser its code against the winner. Returns -1 if `b` wins, or else 0. */
  #breakTie(a: number, b: number, code: number): number {
    const first = this.#runs[a];
    const second = this.#runs[b];
    if (!first || !second) return 0;
    const known = sharedBy(code);
    const length = lesser(first.end - first.start, second.end - second.start);
    const shared =
      known + matching(first.view, first.start + known, second.view, second.start + known, length - known);
    const secondWins =
      shared < length
        ? second.view.getUint8(second.start + shared) < first.view.getUint8(first.start + shared)
        : second.end - second.start === length;
    this.#codes[secondWins ? a : b] = codeOf(secondWins ? first : second, shared);
    return secondWins ? -1 : 0;
  }
}
