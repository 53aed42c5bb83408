// The hot path: a keystroke in, ten suggestions out, without Express and without waiting for anything. Most people
// type the same first letters, so those answers are kept as JSON, by URL, until what they came from changes.
import { parse } from "node:querystring";
import { offersKey } from "@casebook/platform/identity";
import type { Intercept, Timings } from "@casebook/platform/service";
import { TOP } from "@casebook/trie";
import { LRUCache } from "lru-cache";
import { api, MAX_LENGTH, type Ranking } from "./api.ts";
import type { Suggester, View } from "./suggester.ts";

const PATH = `${api.suggest.path}?`;
const MAX_ANSWERS = 20_000;
const MAX_CHARACTERS = 15e6;

/** Letters, digits and spaces in the default locale need neither a query parser nor the schema. */
const SIMPLE = new RegExp(`^q=(?:[\\w+]|%20){0,${MAX_LENGTH}}$`);
const { locale } = api.suggest.query.parse({ q: "" });

export const readQuery = (query: string) =>
  SIMPLE.test(query)
    ? { q: query.slice(2).replace(/\+|%20/g, " "), locale }
    : api.suggest.query.safeParse(parse(query)).data;

/** A control character, a quote, a backslash or a surrogate. */
const NEEDS_ESCAPE = /[^ !#-[\]-\ud7ff\ue000-\uffff]/;

/** As `JSON.stringify`, but quicker, since most texts need no escape. */
export function toJson({ items }: Ranking): string {
  let json = "";
  for (const { text, score } of items) {
    const quoted = NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`;
    json += `${json && ","}{"text":${quoted},"score":${score}}`;
  }
  return `{"items":[${json}],"next":null}`;
}

/** Whatever is out of the ordinary is left to the declared route, which gives the same answers and every error. */
export function keystrokes(
  suggester: Suggester,
  served: { local: number; trie: number },
  timings: Timings,
): Intercept {
  const time = timings.timer("GET", api.suggest.path);
  const answers = new LRUCache<string, { json: string; bytes: string }>({
    max: MAX_ANSWERS,
    maxSize: MAX_CHARACTERS,
    sizeCalculation: ({ json }, url) => json.length + url.length,
  });
  let answersOf: View | undefined;

  function lookUp(view: View, url: string) {
    const query = readQuery(url.slice(PATH.length));
    if (!query) return undefined;
    const ranking = view.suggest(query.locale, query.q);
    const json = toJson(ranking);
    const answer = { json, bytes: String(Buffer.byteLength(json)) };
    // A short list is quick to make, and its prefix is seldom typed twice.
    if (ranking.items.length === TOP) answers.set(url, answer);
    return answer;
  }

  return (req, res) => {
    const { url = "" } = req;
    if (req.method !== "GET" || !url.startsWith(PATH) || offersKey(req)) return false;
    const began = performance.now();
    const view = suggester.fresh();
    if (!view?.shelved) return false;
    if (view !== answersOf) answers.clear();
    answersOf = view;

    const kept = answers.get(url);
    const answer = kept ?? lookUp(view, url);
    if (!answer) return false;
    served[kept ? "local" : "trie"]++;
    res.writeHead(200, {
      "content-type": "application/json",
      "content-length": answer.bytes,
      "cache-control": "no-store",
      "server-timing": kept ? "cache;desc=local" : "cache;desc=trie",
    });
    res.end(answer.json);
    time(200, began);
    return true;
  };
}
