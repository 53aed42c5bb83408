// Cuts a text into words. It is cut as it was written and each word is then folded, so a word's place is right even
// where folding changes its length.
import { fold } from "./fold.ts";

/** Scripts that put no space between words or, as Korean does, none before a word's particles. */
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"]
  .map((script) => `\\p{Script_Extensions=${script}}`)
  .join("");
/** What belongs to the letter before it: marks, soft hyphens, joiners, half-width voicing, and the rest of a syllable. */
const TRAILING = String.raw`[\p{M}\u00ad\u200c\u200d\u2060\uff9e\uff9f\u1160-\u11ff]`;
const SPACED = String.raw`\p{Nd}|(?![${UNSPACED}])[\p{L}\p{N}]`;
/** A longer run is cut into several words. Without a bound, one of millions of letters overflows the pattern's stack. */
const MAX_LETTERS = 256;
const REST = `{0,${MAX_LETTERS - 1}}`;
const WORD = new RegExp(
  String.raw`(?=[\p{L}\p{Nl}])([${UNSPACED}]${TRAILING}${REST})|(?:${SPACED})(?:${SPACED}|${TRAILING})${REST}`,
  "uy",
);

const isLower = (unit: number) => (unit >= 97 && unit <= 122) || (unit >= 48 && unit <= 57);
const isUpper = (unit: number) => unit >= 65 && unit <= 90;

/** `start` and `end` are in UTF-16 units of the text as given. In an unspaced script, each character is visited alone. */
type WordVisitor = (word: string, start: number, end: number, isUnspaced: boolean) => void;

/** A word is a run of letters and digits. Anything else parts words, hyphens and apostrophes too. */
export function eachWord(text: string, visit: WordVisitor): void {
  for (let start = 0; start < text.length; ) {
    // Most words are ASCII, and this finds them several times faster than the pattern does.
    let end = start;
    let hasUpper = false;
    for (const limit = Math.min(text.length, start + MAX_LETTERS); end < limit; end++) {
      const unit = text.charCodeAt(end);
      if (isUpper(unit)) hasUpper = true;
      else if (!isLower(unit)) break;
    }
    if (end === text.length || text.charCodeAt(end) < 128) {
      const word = text.slice(start, end);
      if (word) visit(hasUpper ? word.toLowerCase() : word, start, end, false);
      start = word ? end : end + 1;
      continue;
    }

    WORD.lastIndex = start;
    const [written, unspaced] = WORD.exec(text) ?? [];
    end = start + (written?.length ?? ((text.codePointAt(start) ?? 0) > 0xffff ? 2 : 1));
    const word = written && fold(written);
    if (word) visit(word, start, end, unspaced !== undefined);
    start = end;
  }
}

export function words(text: string): string[] {
  const found: string[] = [];
  eachWord(text, (word) => found.push(word));
  return found;
}
