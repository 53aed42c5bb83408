// People search while an operator starts crawl after crawl, and has the segments merged. What could be found at the start
// must be found throughout, once.
import { arrivals, call, judge, note, outcomeOf, prepared, visit } from "@casebook/platform/k6";
import execution from "k6/execution";
import type { Result } from "../src/api.ts";
import { type Entry, FIRST_SECTIONS, orderFor, type Question, type Run } from "./ledger.ts";

const API = "/api/search";

const runs = prepared<Run>("run");
const questions = prepared<Question>("questions");

export const options = arrivals({ find: 0.7, browse: 0.297, crawl: 0.0025, merge: 0.0005 });

const noteDown: (entry: Entry) => void = note;
const anyQuestion = () => questions[Math.floor(Math.random() * questions.length)];

function search(q: string, isRight: (items: Result[]) => boolean): void {
  const response = visit(`${__ENV.GATEWAY}${API}/results?q=${encodeURIComponent(q)}`);
  judge(response, response.status === 200 && isRight(JSON.parse(response.body).items));
}

export function find(): void {
  const { q = "", url } = anyQuestion() ?? {};
  search(q, (items) => items.length === 1 && items[0]?.url === url);
}

/** Every page of the site matches, and the words of one decide the order. */
export function browse(): void {
  const mark = `${runs[0]?.mark}0all`;
  search(`"${mark}" ${anyQuestion()?.q.split('"')[2]}`, (items) => {
    const isInOrder = items.every(({ score }, i) => score <= (items[i - 1]?.score ?? score));
    const areMarked = items.every(({ highlights }) => highlights.snippet.length > 0);
    return new Set(items.map(({ url }) => url)).size === 10 && isInOrder && areMarked;
  });
}

export function crawl(): void {
  const section = FIRST_SECTIONS + execution.scenario.iterationInTest;
  const response = call(
    "POST",
    `${API}/crawls`,
    orderFor(runs[0] ?? { origins: [] }, [section]),
    runs[0]?.operatorToken,
  );
  noteDown({ type: "crawl", outcome: outcomeOf(response), section });
  judge(response, response.status === 202);
}

export function merge(): void {
  const response = call("POST", `${API}/merges`, undefined, runs[0]?.operatorToken);
  if (judge(response, response.status === 204)) noteDown({ type: "merge" });
}
