// The best documents for a query, exactly as if every one had been scored. The last of the best so far sets a floor.
// Between two block ends, phrases that together cannot reach it name no candidates, and are read only for documents
// that another phrase has named. If none can, the stretch is skipped unread. This is block-max MaxScore.
import { Heap } from "@casebook/heap";
import { rarity } from "./bm25.ts";
import { END } from "./cursor.ts";
import { Matcher } from "./matcher.ts";
import type { Phrase, Query } from "./query.ts";
import type { Segment } from "./segment.ts";

/** Bounds are summed in another order than scores are, so the two may round differently. */
const MARGIN = 1 - 1e-9;

export interface Hit {
  id: number;
  score: number;
}

export const byRank = (a: Hit, b: Hit) => b.score - a.score || a.id - b.id;

export class Index {
  /** In all searches so far. */
  postingsRead = 0;
  readonly #segments: readonly Segment[];
  readonly #dropped: ReadonlySet<number>;
  readonly #size: number;
  readonly #averageLength: number;

  /**
   * Segments are in the order of their IDs. A dropped document is never found, but counts towards rarities and the
   * average length for as long as a segment holds it.
   */
  constructor(segments: readonly Segment[], dropped: ReadonlySet<number> = new Set()) {
    this.#segments = segments;
    this.#dropped = dropped;
    this.#size = segments.reduce((sum, { size }) => sum + size, 0);
    this.#averageLength = segments.reduce((sum, { totalLength }) => sum + totalLength, 0) / this.#size;
  }

  /** Equal scores go in the order of their IDs. */
  top(query: Query, count: number): Hit[] {
    const rarities = new Map<string, number>();
    for (const { term } of query.sought.flatMap(({ phrase }) => phrase)) {
      const holders = this.#segments.reduce((sum, one) => sum + (one.holders[one.find(term) ?? -1] ?? 0), 0);
      rarities.set(term, rarity(holders, this.#size));
    }
    const best = new Best(count);
    for (const segment of this.#segments) this.#search(segment, query, rarities, best);
    return best.inOrder();
  }

  #search(segment: Segment, query: Query, rarities: Map<string, number>, best: Best): void {
    const open = (phrase: Phrase) =>
      new Matcher(segment, phrase, (term) => rarities.get(term) ?? 1, this.#averageLength);
    const sought = query.sought.map(({ phrase }) => open(phrase));
    const required = sought
      .filter((_, i) => query.sought[i]?.isRequired)
      .sort((a, b) => a.holders - b.holders);
    const excluded = query.excluded.map(open);
    const byBound = [...sought];

    for (let from = 0, last = 0; from < segment.size; from = last + 1) {
      last = sought.reduce((least, matcher) => Math.min(least, matcher.look(from)), segment.size - 1);
      byBound.sort((a, b) => b.bound - a.bound);
      const [leaders, spare] = lead(byBound, required[0], best.floor * MARGIN);

      for (let place = nextOf(leaders, from); place <= last; place = nextOf(leaders, place + 1)) {
        if (scoreOf(leaders, place) + spare <= best.floor * MARGIN) continue;
        const score = scoreOf(sought, place);
        if (score <= best.floor || required.some((matcher) => matcher.scoreAt(place) === 0)) continue;
        const id = segment.ids[place] ?? 0;
        if (!this.#dropped.has(id) && scoreOf(excluded, place) === 0) best.add({ id, score });
      }
    }
    for (const matcher of [...sought, ...excluded]) this.postingsRead += matcher.postingsRead;
  }
}

/** The phrases of which a document needs one to pass the floor, and the most that all the others can add. */
function lead(byBound: Matcher[], required: Matcher | undefined, floor: number): [Matcher[], spare: number] {
  if (required) {
    const spare = byBound.reduce((sum, matcher) => sum + (matcher === required ? 0 : matcher.bound), 0);
    return [required.bound > 0 && required.bound + spare > floor ? [required] : [], spare];
  }
  let [leaders, spare] = [byBound.length, 0];
  for (; leaders > 0 && spare + (byBound[leaders - 1]?.bound ?? 0) <= floor; leaders--)
    spare += byBound[leaders - 1]?.bound ?? 0;
  return [byBound.slice(0, leaders), spare];
}

function nextOf(matchers: Matcher[], place: number): number {
  let next = END;
  for (const matcher of matchers) next = Math.min(next, matcher.candidate(place));
  return next;
}

function scoreOf(matchers: Matcher[], place: number): number {
  let score = 0;
  for (const matcher of matchers) score += matcher.scoreAt(place);
  return score;
}

/** Documents come in the order of their IDs, so one that only equals the floor is not among the best. */
class Best {
  floor = 0;
  readonly #count: number;
  readonly #worstFirst = new Heap<Hit>((a, b) => byRank(b, a));

  constructor(count: number) {
    this.#count = count;
  }

  add(hit: Hit): void {
    if (this.#worstFirst.size < this.#count) this.#worstFirst.push(hit);
    else this.#worstFirst.replace(hit);
    if (this.#worstFirst.size === this.#count) this.floor = this.#worstFirst.peek()?.score ?? 0;
  }

  inOrder(): Hit[] {
    return this.#worstFirst.sorted().reverse();
  }
}
