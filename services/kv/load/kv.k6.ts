// Clients of both kinds of bucket: some with keys of their own, and some who contend for a few.
import { arrivals, call, judge, note, outcomeOf } from "@casebook/platform/k6";
import type { Entry } from "./ledger.ts";

export const options = arrivals({ ownKey: 0.35, sharedKey: 0.25, tally: 0.1, strongly: 0.3 });

const noteDown: (entry: Entry) => void = note;
const below = (bound: number) => Math.floor(Math.random() * bound);
const pathOf = (bucket: string, key: string) => `/api/kv/buckets/${bucket}/keys/${key}`;

type Found = { values: string[]; context: string };

function get(
  bucket: string,
  key: string,
  isRight: (found: Found) => boolean = () => true,
): Found | undefined {
  const response = call("GET", pathOf(bucket, key));
  const found: Found | undefined = response.status === 200 ? JSON.parse(response.body) : undefined;
  judge(response, found !== undefined && isRight(found));
  return found;
}

/** A null value deletes. Returns whether it was acknowledged. */
function replace(key: string, value: string | null, found?: Found): boolean {
  const path = pathOf("eventual", key);
  const response = value
    ? call("PUT", path, { value, context: found?.context })
    : call("DELETE", `${path}?context=${found?.context}`);
  noteDown({ type: "eventual", key, value, replaces: found?.values ?? [], outcome: outcomeOf(response) });
  return judge(response, response.status === 200 || response.status === 409) && response.status === 200;
}

/** With W + R > N, a read sees the write before it. */
export function ownKey(): void {
  const key = crypto.randomUUID();
  if (replace(key, key)) get("eventual", key, ({ values }) => String(values) === key);
}

export function sharedKey(): void {
  const key = `shared-${below(30)}`;
  const found = get("eventual", key);
  if (found) replace(key, below(10) === 0 ? null : crypto.randomUUID(), found);
}

export function tally(): void {
  const response = call("POST", "/api/kv/buckets/eventual/tallies/visits", { by: 1 });
  noteDown({ type: "tally", outcome: outcomeOf(response) });
  judge(response, response.status === 200);
}

export function strongly(): void {
  const key = `register-${below(10)}`;
  let beganAt = Date.now();
  const found = get("strong", key, ({ values }) => values.length <= 1);
  if (!found) return;
  const [expected = null] = found.values;
  noteDown({
    type: "strong",
    key,
    kind: "read",
    value: expected,
    outcome: "done",
    beganAt,
    endedAt: Date.now(),
  });

  const [kind, value] = [below(3) === 0 ? "write" : "cas", crypto.randomUUID()] as const;
  beganAt = Date.now();
  const response = call("PUT", pathOf("strong", key), {
    value,
    context: kind === "cas" ? found.context : undefined,
  });
  const outcome = response.status === 200 ? "done" : response.status === 409 ? "refused" : "unknown";
  noteDown({ type: "strong", key, kind, value, expected, outcome, beganAt, endedAt: Date.now() });
  judge(response, outcome !== "unknown");
}
