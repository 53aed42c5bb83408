// The load imports phrases of its own, and works out by brute force what each keystroke must be answered with.
import type { Load } from "@casebook/platform/lab";
import { TOP } from "@casebook/trie";
import { madeUp } from "../labs/phrases.ts";
import { api } from "../src/api.ts";
import { untilServed, upload } from "../src/upload.ts";
import { audit, lose } from "./audit.ts";
import { LOCALE, type Run, type Typing } from "./ledger.ts";

const NAME = "Made up for a load";
const PHRASES = 50_000;
const TYPED = 300;
const USERS = 30;

const prepare: Load["prepare"] = async ({ call, token, signIn }) => {
  // A load that was cut short has left its import.
  for (const { id, name } of (await call(api.listImports, { query: { limit: 1000 } })).items) {
    if (name === NAME) await call(api.deleteImport, { params: { id } });
  }
  const phrases = [...madeUp(PHRASES)].sort((a, b) => b.count - a.count || (a.text < b.text ? -1 : 1));
  const { id, version } = await upload(call, { name: NAME, locale: LOCALE }, phrases);

  const typings = phrases.slice(0, TYPED).map(({ text }): Typing => {
    let matches = phrases;
    const answers = [...text].map((letter, at) => {
      matches = matches.filter((phrase) => phrase.text[at] === letter);
      return String(matches.slice(0, TOP).map((phrase) => phrase.text));
    });
    return { text, answers };
  });
  const tokens = [];
  for (let user = 0; user < USERS; user++) tokens.push((await signIn(`load-typist-${user}`)).token);
  await untilServed(call, version);

  const run: Run = { mark: `#${Date.now().toString(36)} `, importId: id, operatorToken: token };
  return { run: [run], typings, tokens };
};

export const load: Load = {
  script: new URL("autocomplete.k6.ts", import.meta.url),
  rate: 500,
  prepare,
  audit,
  lose,
  outlivesPostgres: ["type"],
};
