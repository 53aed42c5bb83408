// Applications within their rules and outside them, and a few users who will not take no for an answer.
import { arrivals, call, judge, note, outcomeOf, prepared } from "@casebook/platform/k6";
import type { Attempt, Client } from "./ledger.ts";

export const options = arrivals({ ordinary: 0.6, application: 0.2, trespass: 0.05, greedy: 0.15 });

const clients = prepared<Client>("clients");
const anyClient = () => clients[Math.floor(Math.random() * clients.length)];

function whoAmI(credential: "token" | "key") {
  const client = anyClient();
  const response = call("GET", "/api/accounts/me", undefined, client?.[credential]);
  judge(response, response.status === 200 && response.json("id") === client?.id);
}

export const ordinary = () => whoAmI("token");
export const application = () => whoAmI("key");

export function trespass() {
  const response = call("GET", "/api/accounts/availability?handle=anyone", undefined, anyClient()?.key);
  judge(response, response.status === 403);
}

export function greedy() {
  const client = anyClient();
  const sentAtMs = Date.now();
  const response = call("GET", "/api/gateway/try/sliding-log", undefined, client?.token);
  judge(response, response.status === 200 || Number(response.headers["Retry-After"]) > 0, 429);
  note({
    userId: String(client?.id),
    sentAtMs,
    answeredAtMs: Date.now(),
    outcome: outcomeOf(response),
  } satisfies Attempt);
}
