// People type phrases letter by letter, and some search, while an operator has the snapshot rebuilt again and again.
// Not one request may fail.
import { arrivals, call, judge, note, outcomeOf, prepared, visit } from "@casebook/platform/k6";
import { type Entry, LOCALE, type Run, type Typing } from "./ledger.ts";

const API = "/api/autocomplete";
const TOPICS = 50;

const runs = prepared<Run>("run");
const typings = prepared<Typing>("typings");
const tokens = prepared<string>("tokens");

const usual = arrivals({ type: 0.94, search: 0.05, confide: 0.009, rebuild: 0.001 });
export const options = { ...usual, thresholds: { ...usual.thresholds, failed_requests: ["count==0"] } };

const noteDown: (entry: Entry) => void = note;
const below = (bound: number) => Math.floor(Math.random() * bound);
/** A few of them come up most of the time. */
const popular = (bound: number) => Math.floor(bound ** Math.random()) - 1;

function expectSuggestions(prefix: string, expected: string | undefined): void {
  const response = visit(
    `${__ENV.GATEWAY}${API}/suggestions?locale=${LOCALE}&q=${encodeURIComponent(prefix)}`,
  );
  const items: { text: string }[] | undefined =
    response.status === 200 ? JSON.parse(response.body).items : undefined;
  judge(response, items !== undefined && String(items.map(({ text }) => text)) === expected);
}

function submit(user: number, text: string): void {
  const response = call("POST", `${API}/queries`, { text, locale: LOCALE }, tokens[user]);
  noteDown({ type: "search", outcome: outcomeOf(response), text, user });
  judge(response, response.status === 204);
}

/** Each virtual user is part of the way through a phrase of its own. */
let typing: Typing | undefined;
let letters = 0;

export function type(): void {
  if (!typing || letters === typing.text.length) [typing, letters] = [typings[popular(typings.length)], 0];
  letters++;
  expectSuggestions(typing?.text.slice(0, letters) ?? "", typing?.answers[letters - 1]);
}

export function search(): void {
  submit(below(tokens.length), `${runs[0]?.mark}topic ${popular(TOPICS)}`);
}

/** However often one user searches for something, no one is shown it. */
export function confide(): void {
  const user = below(3);
  submit(user, `${runs[0]?.mark}secret ${user}`);
  expectSuggestions(`${runs[0]?.mark}secret`, "");
}

export function rebuild(): void {
  const response = call("POST", `${API}/snapshots`, undefined, runs[0]?.operatorToken);
  if (judge(response, response.status === 202)) noteDown({ type: "rebuild", ...JSON.parse(response.body) });
}

export function teardown(): void {
  call("DELETE", `${API}/imports/${runs[0]?.importId}`, undefined, runs[0]?.operatorToken);
}
