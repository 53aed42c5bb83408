// A phrase is stored under its locale and its folded text, as in "fr:creme brulee". So all the spellings of a phrase
// are one, and each locale is a subtree of the one trie.
import { invalid } from "@casebook/platform/api";
import { fold } from "@casebook/text";
import { MAX_LENGTH } from "./api.ts";

/** Folding can lengthen a text: one ligature unfolds to 18 letters. Postgres indexes rows of up to 2,700 bytes. */
const MAX_FOLDED_LENGTH = 2 * MAX_LENGTH;

/** What is wrong with a folded text, if anything, besides what the contract checks. */
export function faultOf(folded: string): string | undefined {
  if (!folded.trim()) return "must hold something visible";
  return folded.length > MAX_FOLDED_LENGTH ? "is too long once its ligatures are spelled out" : undefined;
}

export function foldPhrase(text: string, field = "text"): string {
  const folded = fold(text).trimEnd();
  const fault = faultOf(folded);
  if (fault) throw invalid(field, fault);
  return folded;
}

export const keyOf = (locale: string, folded: string) => `${locale}:${folded}`;
export const foldedOf = (key: string) => key.slice(key.indexOf(":") + 1);
