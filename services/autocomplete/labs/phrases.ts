// Made-up searches that are the same on every run. As in a real log, a few words and a few phrases are most of it,
// and far more of them start with s than with x.
import type { Db } from "@casebook/platform/db";
import { seededRandom, zipf } from "@casebook/platform/lab";
import { BloomFilter } from "@casebook/sketches";
import type { Phrase } from "@casebook/trie";
import type { Counted } from "../src/api.ts";
import { Imports } from "../src/imports.ts";

const WORDS = 100_000;
const POPULARITY = 0.9;
/** Roughly from the commonest first letter of English words to the rarest. */
const INITIALS = "scpamtbdrfhelwigounvkjqyzx";
const SYLLABLES =
  "er an in on at es or ti al re ar st le ic ra ro li ne co ma de ch la ou mi th un ge ph ly".split(" ");

/** Different phrases, the most popular first. */
export function* madeUp(size: number): Iterable<Counted> {
  const random = seededRandom(1);
  const [initial, syllable] = [zipf(INITIALS.length, 0.6, random), zipf(SYLLABLES.length, 0.5, random)];
  const upTo = (most: number) => ({ length: 1 + Math.floor(random() * most) });
  const words = Array.from({ length: WORDS }, () =>
    [INITIALS[initial()], ...Array.from(upTo(4), () => SYLLABLES[syllable()])].join(""),
  );
  const word = zipf(WORDS, 0.9, random);
  const seen = new BloomFilter(size, 1e-4);
  for (let rank = 0; rank < size; ) {
    const text = Array.from(upTo(4), () => words[word()]).join(" ");
    if (seen.mightContain(text)) continue;
    seen.add(text);
    yield { text, count: Math.ceil(1e7 / (++rank) ** POPULARITY) };
  }
}

export const madeUpPhrases = (size: number): Phrase[] =>
  Array.from(madeUp(size), ({ text, count }) => ({ key: text, text, score: count }));

/** Prefixes, as people type whole phrases letter by letter, each phrase as often as its count says. */
export function keystrokesOf(phrases: { text: string }[], count: number, seed: number): string[] {
  const rank = zipf(phrases.length, POPULARITY, seededRandom(seed));
  const prefixes: string[] = [];
  while (prefixes.length < count) {
    const text = phrases[rank()]?.text ?? "";
    for (let length = 1; length <= text.length; length++) prefixes.push(text.slice(0, length));
  }
  return prefixes.slice(0, count);
}

/** An import without HTTP, and without asking for a snapshot. Returns its ID. */
export async function importDirectly(db: Db, phrases: Iterable<Counted>): Promise<string> {
  const imports = new Imports(db, { request: async () => 0 });
  const { id } = await imports.begin("Made up", "en");
  const part: Counted[] = [];
  let parts = 0;
  for (const phrase of phrases)
    if (part.push(phrase) === 1500) await imports.putPart(id, parts++, part.splice(0));
  await imports.putPart(id, parts++, part);
  await imports.commit(id, parts);
  return id;
}
