// The last few requests that an app made, for the inspector. They hold no token.
import { store } from "../parts/store.ts";
import { curlOf, type Sent } from "./curl.ts";

const KEPT = 8;
const WORTH_SHOWING = ["ratelimit", "ratelimit-policy", "retry-after", "location", "content-disposition"];

export interface Exchange {
  number: number;
  method: string;
  path: string;
  status: number;
  ms: number;
  timing: string | null;
  headers: [name: string, value: string][];
  curl: string;
}

/** Newest first. */
export const exchanges = store<Exchange[]>([]);
let count = 0;
let clearedAtMs = 0;

/** Requests that are still on their way are left out too. */
export function clearExchanges(): void {
  clearedAtMs = performance.now();
  exchanges.set([]);
}

export function noteExchange(
  sent: Sent,
  handle: string | undefined,
  response: Pick<Response, "status" | "headers">,
  beganAtMs: number,
): void {
  if (beganAtMs < clearedAtMs) return;
  const exchange: Exchange = {
    number: ++count,
    method: sent.method ?? "GET",
    path: sent.url.pathname + sent.url.search,
    status: response.status,
    ms: performance.now() - beganAtMs,
    timing: response.headers.get("server-timing"),
    headers: [...response.headers].filter(([name]) => WORTH_SHOWING.includes(name)),
    curl: curlOf(sent, handle),
  };
  exchanges.set([exchange, ...exchanges.get().slice(0, KEPT - 1)]);
}
