// From words to the terms of an index. A word segmenter would cut Chinese or Japanese one way in a query and another
// in a page, so such text is indexed as every character and every pair of neighbours, which needs no cutting at all.
import { eachWord } from "@casebook/text";

/** A word or a character takes one position. A pair has that of its first character, and is visited after both. */
type Visitor = (term: string, position: number, start: number, end: number, kind: Kind) => void;
type Kind = "word" | "character" | "pair";

/** Returns how many positions the text takes. */
export type Analyzer = (text: string, visit: Visitor) => number;

/** Stored segments depend on what `stem` does: a change to it is a change of format. */
export const analyzer =
  (stem: (word: string) => string): Analyzer =>
  (text, visit) => {
    let position = 0;
    let before = "";
    let beforeStart = 0;
    let beforeEnd = -1;
    eachWord(text, (word, start, end, isUnspaced) => {
      if (!isUnspaced) return visit(stem(word), position++, start, end, "word");
      visit(word, position, start, end, "character");
      if (start === beforeEnd) visit(before + word, position - 1, beforeStart, end, "pair");
      before = word;
      beforeStart = start;
      beforeEnd = end;
      position++;
    });
    return position;
  };
