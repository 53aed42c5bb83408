// What was typed, as phrases: a word is a phrase of one term. A page must have every "quoted phrase", and nothing that
// has a minus before it. Without quotes it must have one of the rest, and ranks by how many, and how rare they are.
import type { Analyzer } from "./terms.ts";

/** Terms, and how far after the phrase's start each stands. */
export type Phrase = { term: string; offset: number }[];

export interface Query {
  /** All that adds to a score, each once. */
  sought: { phrase: Phrase; isRequired: boolean }[];
  excluded: Phrase[];
}

/** Phones and input methods type their own quotes and minus. A quote that is never closed runs to the end. */
const PIECE = /((?<!\S)[-－−])?(?:["“”„＂「«]([^"“”＂」»]*)["“”＂」»]?|([^\s"“”„＂「«]+))/g;
/** An unspaced run of more characters than this is seldom one word, so a page may have only parts of it. */
const LONGEST_WORD = 4;

export function parseQuery(typed: string, analyze: Analyzer): Query {
  const sought = new Map<string, Query["sought"][number]>();
  const excluded: Phrase[] = [];
  for (const [, minus, quoted, bare = ""] of typed.matchAll(PIECE)) {
    const { phrase, characters } = phraseOf(quoted ?? bare, analyze);
    if (phrase.length === 0) continue;
    if (minus) {
      excluded.push(phrase);
      continue;
    }
    const isLoose = quoted === undefined && characters > LONGEST_WORD;
    for (const part of isLoose ? phrase.map(({ term }) => [{ term, offset: 0 }]) : [phrase]) {
      const key = JSON.stringify(part);
      sought.set(key, { phrase: part, isRequired: quoted !== undefined || !!sought.get(key)?.isRequired });
    }
  }
  return { sought: [...sought.values()], excluded };
}

/** A pair stands for both its characters, and is far rarer than either. */
function phraseOf(text: string, analyze: Analyzer) {
  const terms = new Map<number, string>();
  let characters = 0;
  analyze(text, (term, position, _start, _end, kind) => {
    if (kind === "character") characters++;
    if (kind === "pair") terms.delete(position + 1);
    terms.set(position, term);
  });
  return { phrase: [...terms].map(([offset, term]) => ({ term, offset })), characters };
}

/** Where the phrase starts, given each of its terms' positions in rising order. */
export function startsOf(phrase: Phrase, positions: (readonly number[])[]): readonly number[] {
  return phrase.slice(1).reduce((starts, { offset }, i) => {
    const own = positions[i + 1] ?? [];
    let at = 0;
    return starts.filter((start) => {
      while ((own[at] ?? Number.POSITIVE_INFINITY) < start + offset) at++;
      return own[at] === start + offset;
    });
  }, positions[0] ?? []);
}
