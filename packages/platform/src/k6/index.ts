// What every load script shares. This file runs inside k6, not Node. A script notes each write and how it
// ended in a ledger, which the study's audit then compares with what is stored.
import { SharedArray } from "k6/data";
import execution from "k6/execution";
import http, { type RefinedResponse } from "k6/http";
import { Counter } from "k6/metrics";
import type { Options } from "k6/options";

const RATE = Number(__ENV.RATE);
const SECONDS = Number(__ENV.SECONDS);
/** In a chaos run, every answer is noted too, and the rate may be multiplied for a while. */
const IS_CHAOS = Boolean(__ENV.CHAOS);
const SURGE: Surge | undefined = __ENV.SURGE ? JSON.parse(__ENV.SURGE) : undefined;

export interface Surge {
  after: number;
  seconds: number;
  factor: number;
}

/** A line of the ledger. What a script notes is never an array. */
export type Answer = [
  atMs: number,
  verdict: "right" | "failed" | "wrong",
  status: number,
  tookMs: number,
  scenario: string,
];

type Response = RefinedResponse<"text">;

const right = new Counter("right_answers");
const failed = new Counter("failed_requests");
const wrong = new Counter("wrong_answers");

function pace(rate: number) {
  if (!SURGE) return { executor: "constant-arrival-rate", rate, duration: `${SECONDS}s` } as const;
  const hold = (target: number, seconds: number) => [
    { target, duration: "0s" },
    { target, duration: `${seconds}s` },
  ];
  const { after, seconds, factor } = SURGE;
  const stages = [
    hold(rate, after),
    hold(factor * rate, seconds),
    hold(rate, SECONDS - after - seconds),
  ].flat();
  return { executor: "ramping-arrival-rate", startRate: rate, stages } as const;
}

/** Each exported function gets its share of a fixed arrival rate, so a slow server is not let off with less. */
export function arrivals(shares: Record<string, number>): Options {
  const scenarios: Options["scenarios"] = {};
  for (const [exec, share] of Object.entries(shares)) {
    scenarios[exec] = {
      exec,
      ...pace(Math.ceil(RATE * share * 60)),
      timeUnit: "1m",
      gracefulStop: "2m",
      preAllocatedVUs: 40,
      maxVUs: 400,
    };
  }
  return {
    scenarios,
    maxRedirects: 0, // A short link is never followed to its target.
    systemTags: ["status", "method", "scenario"], // Not the URL, of which there is no end.
    summaryTrendStats: ["med", "p(95)", "p(99)", "max"],
    thresholds: {
      iterations: [`count>=${Math.floor(0.9 * RATE * SECONDS)}`],
      right_answers: [`count>=${Math.floor(0.9 * RATE * SECONDS)}`],
      failed_requests: [`count<=${Math.floor(0.001 * RATE * SECONDS)}`],
      wrong_answers: ["count==0"],
      http_req_duration: ["p(95)<500"],
    },
  };
}

http.setResponseCallback(http.expectedStatuses({ min: 200, max: 428 }));

/** A list that the load's `prepare` made. Call it at the top of the script; all virtual users share one copy. */
export const prepared = <Item>(name: string): readonly Item[] =>
  new SharedArray(name, (): Item[] => JSON.parse(open(`${__ENV.PREPARED}/${name}.json`)));

export const visit = (url: string, headers: Record<string, string> = {}): Response =>
  http.get(url, { headers, timeout: "10s" });

export const call = (method: string, path: string, body?: object, token = __ENV.TOKEN): Response =>
  http.request(method, `${__ENV.GATEWAY}${path}`, body ? JSON.stringify(body) : null, {
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    timeout: "10s",
  });

/** No answer, or a 5xx, leaves it unknown whether the write happened. */
export const outcomeOf = ({ status }: Pick<Response, "status">) =>
  status === 0 || status >= 500 ? "unknown" : status >= 400 ? "refused" : "acknowledged";

/** Counts a response as right, wrong, or failed: no answer, or a 429 that was not `expected`. Returns `isRight`. */
export function judge(
  response: Pick<Response, "status"> & Partial<Pick<Response, "timings">>,
  isRight: boolean,
  expected?: 429,
): boolean {
  const isFailure = outcomeOf(response) === "unknown" || (response.status === 429 && !expected);
  if (isFailure) failed.add(1);
  else if (!isRight) wrong.add(1);
  else if (__VU > 0) right.add(1); // Setting up, which is user 0, does not count towards the floor.
  if (IS_CHAOS && __VU > 0) {
    const verdict = isFailure ? "failed" : isRight ? "right" : "wrong";
    const tookMs = Math.round(response.timings?.duration ?? 0);
    note([Date.now(), verdict, response.status, tookMs, execution.scenario.name] satisfies Answer);
  }
  return isRight;
}

export const note = (entry: object) => console.log(JSON.stringify(entry));
