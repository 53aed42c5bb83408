// Search with no index: every document is read and scored. It is what the index must agree with, to the last bit.
import { firstOf } from "@casebook/heap";
import { gain, rarity, tallyOf } from "./bm25.ts";
import type { Document } from "./build.ts";
import type { Phrase, Query } from "./query.ts";
import { byRank, type Hit } from "./rank.ts";
import type { Analyzer } from "./terms.ts";

/** Keeps each document's terms, so that a search does not analyse it again. */
export function scanner(documents: Document[], analyze: Analyzer) {
  const texts = documents.map(({ id, title, text }) => {
    const [terms, positions]: [string[], number[]] = [[], []];
    const read = (field: string, offset: number) =>
      analyze(field, (term, position) => terms.push(term) && positions.push(offset + position));
    const titleLength = read(title, 0);
    return { id, terms, positions, titleLength, length: titleLength + read(text, titleLength + 1) };
  });
  type Text = (typeof texts)[number];
  const averageLength = texts.reduce((sum, { length }) => sum + length, 0) / texts.length;

  const positionsOf = (term: string, { terms, positions }: Text) =>
    positions.filter((_, i) => terms[i] === term);
  const holds = (phrase: Phrase, text: Text) =>
    positionsOf(phrase[0]?.term ?? "", text).some((start) =>
      phrase.every(({ term, offset }) => positionsOf(term, text).includes(start + offset)),
    );

  return ({ sought, excluded }: Query, count: number): Hit[] => {
    const terms = sought.flatMap(({ phrase }) => phrase.map(({ term }) => term));
    const holders = new Map(
      terms.map((term) => [term, texts.filter((text) => text.terms.includes(term)).length]),
    );
    function scoreOf(phrase: Phrase, text: Text): number {
      return phrase.reduce((sum, { term }) => {
        const positions = positionsOf(term, text);
        const tally = tallyOf(positions.length, (positions[0] ?? 0) < text.titleLength);
        return sum + rarity(holders.get(term) ?? 0, texts.length) * gain(tally, text.length / averageLength);
      }, 0);
    }

    const hits = texts.flatMap((text) => {
      const held = sought.filter(({ phrase }) => holds(phrase, text));
      const lacksOne = sought.some((one) => one.isRequired && !held.includes(one));
      if (held.length === 0 || lacksOne || excluded.some((phrase) => holds(phrase, text))) return [];
      return { id: text.id, score: held.reduce((sum, { phrase }) => sum + scoreOf(phrase, text), 0) };
    });
    return firstOf(hits, count, byRank);
  };
}
