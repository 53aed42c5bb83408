// BM25: a term is worth more the rarer it is, repeating it gains less and less, and a long text has to repeat it more.
// Segments store bounds that were worked out with these constants: a change to one is a change of format.

const K1 = 1.2;
const B = 0.75;
/** More than repetition can add to one mention in a text of usual length, so a title beats a page stuffed with it. */
const TITLE_BOOST = 1.5;
export const MAX_GAIN = K1 + 1 + TITLE_BOOST;

/** A tally says how often a term is in a document and, in its lowest bit, whether the title has it. */
const TITLE = 1;
export const tallyOf = (count: number, isInTitle: boolean) => (count << 1) | Number(isInTitle);

export const rarity = (holders: number, documents: number) =>
  Math.log(1 + (documents - holders + 0.5) / (holders + 0.5));

/** A term's score in a document is its rarity times this. `relativeLength` is 1 for a text of the average length. */
export function gain(tally: number, relativeLength: number): number {
  const count = tally >>> 1;
  return (count * (K1 + 1)) / (count + K1 * (1 - B + B * relativeLength)) + (tally & TITLE) * TITLE_BOOST;
}
