// The part of a text that best shows why it matched. The text goes through the analyzer again, which knows where each
// term was written, so a highlight covers the very characters that matched, whatever folding and stemming made of them.
import { type Query, startsOf } from "./query.ts";
import type { Analyzer } from "./terms.ts";

/** A long text is read this much at a time, and only until one excerpt has everything that was sought. */
const STRETCH = 2048;
/** Beyond this, any match will do. */
const PATIENCE = 2 ** 16;
/** What is shown before the first match, as a share of the excerpt. */
const LEAD = 0.2;
/** How far a cut moves to fall between words. */
const REACH = 24;
const ELLIPSIS = "…";

const graphemes = new Intl.Segmenter("en", { granularity: "grapheme" });

type Span = [start: number, end: number];
type Match = { start: number; end: number; phrase: number };

export interface Excerpt {
  text: string;
  /** In UTF-16 units of `text`, in order, and never touching. */
  highlights: Span[];
}

/** About `length` units of the text, or all of it if it has no more. */
export function excerpt(text: string, query: Query, analyze: Analyzer, length: number): Excerpt {
  let best: Match[] = [];
  // Stretches overlap, so that no excerpt is missed for lying across two.
  for (let from = 0; from < text.length && phrasesIn(best) < query.sought.length; from += STRETCH) {
    const stretch: Span = [cutNear(text, from), cutNear(text, from + STRETCH + 2 * length)];
    const matches = matchesIn(text, stretch, query, analyze);
    if (text.length <= length) return present(text, [0, text.length], matches);
    if (best.length > 0 && from > PATIENCE) break;
    if (phrasesIn(matches) <= phrasesIn(best)) continue;
    for (const [i, { start }] of matches.entries()) {
      const shown = matches
        .slice(i, i + length)
        .filter(({ end }, j) => j === 0 || end <= start + (1 - LEAD) * length);
      if (phrasesIn(shown) > phrasesIn(best)) best = shown;
      if (phrasesIn(best) === query.sought.length) break;
    }
  }

  const first = best[0]?.start ?? 0;
  const start = Math.min(first, cutNear(text, Math.min(first - LEAD * length, text.length - length)));
  const end = Math.max(cutNear(text, start + length), ...best.map((match) => match.end));
  return present(text, [start, end], matchesIn(text, [start, end], query, analyze));
}

const phrasesIn = (matches: Match[]) => new Set(matches.map(({ phrase }) => phrase)).size;

function matchesIn(text: string, [from, to]: Span, { sought }: Query, analyze: Analyzer): Match[] {
  const found = new Map(
    sought.flatMap(({ phrase }) => phrase.map(({ term }) => [term, new Map<number, Span>()])),
  );
  analyze(text.slice(from, to), (term, position, start, end) =>
    found.get(term)?.set(position, [from + start, from + end]),
  );
  const matches = sought.flatMap(({ phrase }, index) => {
    const spans = phrase.map(({ term }) => found.get(term) ?? new Map<number, Span>());
    const positions = spans.map((byPosition) => [...byPosition.keys()]);
    return startsOf(phrase, positions).map((position) => ({
      start: spans[0]?.get(position)?.[0] ?? 0,
      end: spans.at(-1)?.get(position + (phrase.at(-1)?.offset ?? 0))?.[1] ?? 0,
      phrase: index,
    }));
  });
  return matches.sort((a, b) => a.start - b.start);
}

/** After a space if there is one within reach, and otherwise at least not inside a character. */
function cutNear(text: string, wanted: number): number {
  const at = Math.round(wanted);
  if (at <= 0 || at >= text.length) return at <= 0 ? 0 : text.length;
  const from = Math.max(0, at - REACH);
  const space = text.slice(from, at + 1).lastIndexOf(" ");
  if (space >= 0) return from + space + 1;
  return from + (graphemes.segment(text.slice(from, at + REACH)).containing(at - from)?.index ?? 0);
}

function present(text: string, [from, to]: Span, matches: Match[]): Excerpt {
  const before = from > 0 ? ELLIPSIS : "";
  const shift = before.length - from;
  const highlights: Span[] = [];
  for (const { start, end } of matches) {
    const last = highlights.at(-1);
    if (last && start + shift <= last[1]) last[1] = Math.max(last[1], end + shift);
    else highlights.push([start + shift, end + shift]);
  }
  return { text: before + text.slice(from, to).trimEnd() + (to < text.length ? ELLIPSIS : ""), highlights };
}
