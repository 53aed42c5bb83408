// Puts an answer together from memory alone: the snapshot's best ten and whatever is trending, less what is blocked.
import { unavailable } from "@casebook/platform/api";
import { fold } from "@casebook/text";
import { byRank, type Phrase, PhraseList, TOP, Trie } from "@casebook/trie";
import type { Ranking } from "./api.ts";
import type { Blocklist } from "./blocklist.ts";
import { WINDOW_MINUTES } from "./counts.ts";
import { keyOf } from "./keys.ts";
import type { Shelf } from "./shelf.ts";
import { TRENDING, type Trending } from "./trending.ts";

const FRESH_MS = 1000;
const MAX_STALE_MS = 10 * 60_000;
/**
 * A trending phrase competes with what it would get in a day at its present pace. A steady favourite has ten days'
 * worth in the snapshot already, so only a real surge lifts a phrase.
 */
const WINDOWS_PER_DAY = 1440 / WINDOW_MINUTES;

const present = (phrases: Phrase[]): Ranking => ({
  items: phrases.map(({ text, score }) => ({ text, score })),
  next: null,
});

/** All that an answer depends on, at one moment. */
export class View {
  readonly shelved: Shelf["current"];
  readonly blocked: Blocklist["current"];
  readonly trends: Trending["current"];
  /** The trends, as a small trie beside the large one. */
  readonly #surges: Trie;

  constructor(shelved: Shelf["current"], blocked: Blocklist["current"], trends: Trending["current"]) {
    this.shelved = shelved;
    this.blocked = blocked;
    this.trends = trends;
    const shown = [...trends.keys()].flatMap((locale) => this.#trendsOf(locale));
    const paced = shown.map((phrase) => ({ ...phrase, score: phrase.score * WINDOWS_PER_DAY }));
    this.#surges = new Trie(PhraseList.of(paced));
  }

  suggest(locale: string, typed: string): Ranking {
    if (!this.shelved) throw unavailable("No snapshot can be read. A new one is being built.");
    const prefix = keyOf(locale, fold(typed));
    const stored = this.shelved.shards.top(prefix, this.blocked.isAllowed);
    const surging = this.#surges.top(prefix);
    if (surging.length === 0) return present(stored);

    const both = [...stored, ...surging].sort(byRank);
    const isBestOfItsKey = ({ key }: Phrase, at: number) =>
      both.findIndex((other) => other.key === key) === at;
    return present(both.filter(isBestOfItsKey).slice(0, TOP));
  }

  trending(locale: string): Ranking {
    return present(this.#trendsOf(locale));
  }

  #trendsOf(locale: string): Phrase[] {
    return (this.trends.get(locale) ?? []).filter(this.blocked.isAllowed ?? Boolean).slice(0, TRENDING);
  }
}

export class Suggester {
  readonly #shelf: Shelf;
  readonly #blocklist: Blocklist;
  readonly #trending: Trending;
  #view: View | undefined;

  constructor(shelf: Shelf, blocklist: Blocklist, trending: Trending) {
    this.#shelf = shelf;
    this.#blocklist = blocklist;
    this.#trending = trending;
  }

  /** The view, unless a phrase may have been blocked without this instance having heard. */
  fresh(): View | undefined {
    return this.#blocklist.ageMs <= FRESH_MS ? this.#latest() : undefined;
  }

  /** The view, for as long as an outage can be ridden out. */
  evenIfStale(): View {
    if (this.#blocklist.ageMs > MAX_STALE_MS) throw unavailable("The blocklist cannot be checked just now.");
    return this.#latest();
  }

  /** The same object until one of its sources changes. They are replaced when they do, and never edited. */
  #latest(): View {
    const [shelved, blocked, trends] = [this.#shelf.current, this.#blocklist.current, this.#trending.current];
    const view = this.#view;
    if (view && view.shelved === shelved && view.blocked === blocked && view.trends === trends) return view;
    this.#view = new View(shelved, blocked, trends);
    return this.#view;
  }
}
