// One phrase of a query in one segment: which documents hold it, what it scores there, and the most that it could.
import { gain } from "./bm25.ts";
import { Cursor, END } from "./cursor.ts";
import { type Phrase, startsOf } from "./query.ts";
import type { Segment } from "./segment.ts";

export class Matcher {
  /** Set by `look`: the phrase scores no more than this up to the place that it returned. */
  bound = 0;
  readonly #phrase: Phrase;
  /** Empty if the segment lacks one of the terms. */
  readonly #terms: { cursor: Cursor; rarity: number }[] = [];
  readonly #rarestFirst: Cursor[];
  readonly #lengths: Uint32Array;
  readonly #averageLength: number;
  readonly #slack: number;
  #scored = -1;
  #score = 0;

  /** Rarities and the average length are those of the whole index, so that segments' scores can be compared. */
  constructor(segment: Segment, phrase: Phrase, rarityOf: (term: string) => number, averageLength: number) {
    for (const { term } of phrase) {
      const number = segment.find(term);
      if (number !== undefined)
        this.#terms.push({ cursor: new Cursor(segment, number), rarity: rarityOf(term) });
    }
    if (this.#terms.length < phrase.length) this.#terms = [];
    this.#phrase = phrase;
    this.#rarestFirst = this.#terms.map(({ cursor }) => cursor).sort((a, b) => a.holders - b.holders);
    this.#lengths = segment.lengths;
    this.#averageLength = averageLength;
    // The stored bounds assume the segment's own average. A longer one raises a gain by their ratio at most.
    this.#slack = Math.max(1, (averageLength * segment.size) / segment.totalLength);
  }

  /** No more documents than this hold the phrase. */
  get holders(): number {
    return this.#rarestFirst[0]?.holders ?? 0;
  }

  get postingsRead(): number {
    return this.#rarestFirst.reduce((sum, cursor) => sum + cursor.read, 0);
  }

  /** Sets `bound` for the documents from `place` up to the one returned. It reads no posting. */
  look(place: number): number {
    let last = END;
    this.bound = 0;
    for (const { cursor, rarity } of this.#terms) {
      const blockEnd = cursor.skipTo(place);
      if (cursor.place > place) {
        this.bound = 0;
        return cursor.place - 1;
      }
      last = Math.min(last, blockEnd);
      this.bound += rarity * cursor.bestGain * this.#slack;
    }
    return last;
  }

  /** The first document at or after `place` that has all the terms, in any order. */
  candidate(place: number): number {
    const cursors = this.#rarestFirst;
    for (let i = 0; i < cursors.length; i++) {
      const found = cursors[i]?.advance(place) ?? END;
      if (found > place && i > 0) i = -1;
      place = found;
    }
    return cursors.length > 0 ? place : END;
  }

  /** 0 if the document does not hold the phrase. */
  scoreAt(place: number): number {
    if (place !== this.#scored) this.#score = this.#holds(place) ? this.#sum(place) : 0;
    this.#scored = place;
    return this.#score;
  }

  #holds(place: number): boolean {
    for (const cursor of this.#rarestFirst) if (cursor.advance(place) !== place) return false;
    if (this.#terms.length < 2) return this.#terms.length === 1;
    const positions = this.#terms.map(({ cursor }) => cursor.positions());
    return startsOf(this.#phrase, positions).length > 0;
  }

  #sum(place: number): number {
    const relativeLength = (this.#lengths[place] ?? 0) / this.#averageLength;
    let sum = 0;
    for (const { cursor, rarity } of this.#terms) sum += rarity * gain(cursor.tally, relativeLength);
    return sum;
  }
}
