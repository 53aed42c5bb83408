// Made-up documents and queries, the same on every run. Words are as unevenly common as in real text, and each document
// also leans on a few words of its own.
import type { Queries } from "@casebook/platform/db";
import { seededRandom, zipf } from "@casebook/platform/lab";
import type { Document } from "@casebook/postings";
import { sql } from "drizzle-orm";
import { documents } from "../src/schema.ts";

const VOCABULARY = 200_000;
const SYLLABLES = [..."bdfgkmnprtvz"].flatMap((consonant) => [..."aou"].map((vowel) => consonant + vowel));
const OWN_WORDS = 5;
const OWN_SHARE = 0.1;
const STORED_AT_ONCE = 5000;

/** Common words are short. No stemmer changes any, so every engine sees the same terms. */
function wordOf(rank: number): string {
  const syllable = SYLLABLES[rank % SYLLABLES.length] ?? "";
  return rank < SYLLABLES.length ? syllable : syllable + wordOf(Math.floor(rank / SYLLABLES.length) - 1);
}

let random = seededRandom(0);
let anyRank: (() => number) | undefined;

function anyWord(): string {
  anyRank ??= zipf(VOCABULARY, 1, () => random());
  return wordOf(anyRank());
}

/** Its length is from a quarter to nearly twice `averageWords`. Its text ends in `markOf(id)`. */
export function madeUpDocument(id: number, averageWords = 100): Document {
  random = seededRandom(id);
  const own = Array.from({ length: OWN_WORDS }, anyWord);
  const length = Math.round(averageWords * (0.25 + 1.5 * random()));
  const words = Array.from({ length }, (_, i) => (random() < OWN_SHARE ? own[i % OWN_WORDS] : anyWord()));
  return { id, title: own.join(" "), text: `${words.join(" ")} ${markOf(id)}` };
}

/** A word that only this document has. */
export const markOf = (id: number) => `qx${id}`;

/** One to three words, each from one document, so that common words come up as often as they do in text. */
export function madeUpQueries(count: number, among: number): string[] {
  return Array.from({ length: count }, (_, i) => {
    const words = madeUpDocument((i * 7919) % among).text.split(" ");
    return [...new Set(words.slice(0, 1 + (i % 3)))].join(" ");
  });
}

export const madeUpDocuments = (count: number, first = 1) =>
  Array.from({ length: count }, (_, i) => madeUpDocument(first + i));

/** Fills an empty table as a crawl would have, but for the raw pages. */
export async function storeDirectly(db: Queries, count: number): Promise<void> {
  for (let stored = 0; stored < count; stored += STORED_AT_ONCE) {
    const some = madeUpDocuments(Math.min(STORED_AT_ONCE, count - stored), stored + 1);
    await db.execute(sql`
      insert into ${documents} (url, title, text, pack, start, bytes, content_type)
      select 'https://made-up.example/' || id, title, text, 'pages/none', 0, 0, 'text/html'
      from json_to_recordset(${JSON.stringify(some)}) as given (id int, title text, text text)`);
  }
}
