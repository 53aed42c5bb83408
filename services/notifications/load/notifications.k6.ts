// An application's day: messages on one channel or another, some for later and some sent twice, and users who look.
import { arrivals, call, judge, note, outcomeOf, prepared } from "@casebook/platform/k6";
import http from "k6/http";
import type { Entry, Member, Run } from "./ledger.ts";

const API = "/api/notifications";
const CHANNELS = ["email", "push", "sms"];

const members = prepared<Member>("members");
const runs = prepared<Run>("runs");

export const options = arrivals({ notify: 0.6, schedule: 0.1, repeat: 0.1, read: 0.2 });

const pick = <Item>(items: readonly Item[]) => items[Math.floor(Math.random() * items.length)];

/** Returns the way to send one new message, which gives its ID. Every call has the same `Idempotency-Key`. */
function draft(member = pick(members), sendAt?: string): () => string | undefined {
  const [subject, channel = ""] = [`${runs[0]?.tag} ${crypto.randomUUID()}`, pick(CHANNELS)];
  const body = JSON.stringify({ userId: member?.id, subject, body: "R&D <b>", channels: [channel], sendAt });
  const headers = {
    authorization: `Bearer ${runs[0]?.token}`,
    "content-type": "application/json",
    "idempotency-key": subject,
  };
  return () => {
    const response = http.post(`${__ENV.GATEWAY}${API}/messages`, body, {
      headers,
      timeout: "10s",
      responseType: "text",
    });
    note({ outcome: outcomeOf(response), subject, channel, sendAt } satisfies Entry);
    return judge(response, response.status === 201) ? JSON.parse(response.body).id : undefined;
  };
}

export function notify(): void {
  draft()();
}

export function schedule(): void {
  draft(pick(members), new Date(Date.now() + 2000 * Math.random()).toISOString())();
}

export function repeat(): void {
  const send = draft();
  send();
  send();
}

/** An acknowledged message is in the inbox at once. */
export function read(): void {
  const member = pick(members);
  const id = draft(member)();
  if (!id) return;
  const response = call("GET", `${API}/inbox`, undefined, member?.token);
  judge(response, response.status === 200 && response.body.includes(id));
}
