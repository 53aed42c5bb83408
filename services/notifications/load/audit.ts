// After a load: did the sandboxes get what the callers were told? An acknowledged message must be in its inbox once,
// and at its provider too, unless the rate limit held it back or it is still waiting to be tried again.
import type { Queries } from "@casebook/platform/db";
import { until } from "@casebook/platform/flow";
import { atLeast, atMost, type Load, type Prepared } from "@casebook/platform/lab";
import { sql } from "drizzle-orm";
import { deliveries, messages, received, schedules } from "../src/schema.ts";
import { type Entry, entry, member } from "./ledger.ts";
import { FAILURE_RATE } from "./prepare.ts";

/** A run of bad luck backs off for minutes. One delivery in this many may still be in one when the audit stops waiting. */
const ONE_IN = 100;

type Row = {
  subject: string;
  sentAtMs: number;
  state: string | null;
  isHeldBack: boolean;
  /** How often a worker took it up, and how often a sandbox then said for certain that it had not. */
  claims: number;
  refusals: number;
  /** What the sandboxes have under its ID, at its address and with its text. */
  copies: number;
};

const theirs = (prepared: Prepared) =>
  sql`any(${sql.param(
    member
      .array()
      .parse(prepared.members)
      .map(({ id }) => id),
  )}::bigint[])`;

async function untilNearlyDone(db: Queries, prepared: Prepared): Promise<void> {
  const isDone = async () => {
    const { rows } = await db.execute(sql`
      select from ${deliveries} where user_id = ${theirs(prepared)}
      having count(due_at) <= count(*) / ${2 * ONE_IN} and count(*) filter (where due_at is not null and failures = 0) = 0
        and not exists (select from ${schedules} where (draft->>'userId')::bigint = ${theirs(prepared)})`);
    return rows.length > 0;
  };
  await until("the retries", isDone, 60_000).catch(() => {});
}

export const audit: Load["audit"] = async (db, userId, ledger, prepared) => {
  await untilNearlyDone(db, prepared);
  return compare(db, userId, ledger, prepared);
};

export const compare: Load["audit"] = async (db, _userId, ledger, prepared) => {
  const calls = { acknowledged: 0, refused: 0, unknown: 0 };
  const asked = new Map<string, Entry>();
  for await (const line of ledger) {
    const noted = entry.parse(line);
    calls[noted.outcome]++;
    if (noted.outcome !== "refused" && asked.get(noted.subject)?.outcome !== "acknowledged")
      asked.set(noted.subject, noted);
  }

  const { rows } = await db.execute<Row>(sql`
    select message.subject, 1000 * date_part('epoch', sent_at) as "sentAtMs", state, coalesce(fence, 0) as claims,
      state = 'skipped' and history = '[]' as "isHeldBack",
      (select count(*)::int from jsonb_array_elements(history) as step where step->>'detail' ~ '^(HTTP 429|SMTP 450)') as refusals,
      (select count(*)::int from ${received} as copy
       where copy.user_id = message.user_id and delivery_id = delivery.id and copy.channel = channels[1]
         and strpos(copy.subject || text, message.subject) > 0 and strpos(text, body) > 0) as copies
    from ${messages} as message left join ${deliveries} as delivery on message_id = message.id
    where message.user_id = ${theirs(prepared)} and seq is not null`);

  const count = (which: (row: Row) => unknown) => rows.filter(which).length;
  const sum = (of: (row: Row) => number) => rows.reduce((total, row) => total + of(row), 0);
  const stored = new Set(rows.map(({ subject }) => subject));
  const missing = [...asked.values()].filter(
    ({ outcome, subject }) => outcome === "acknowledged" && !stored.has(subject),
  );
  const strays = rows.length - stored.size + count(({ subject }) => !asked.has(subject));
  const [retrying, heldBack] = [count(({ state }) => state === "queued"), count((row) => row.isHeldBack)];
  const [copies, refusals] = [sum((row) => row.copies), sum((row) => row.refusals)];
  const lost = count((row) => row.copies === 0 && row.state !== "queued" && !row.isHeldBack);
  // Only a try whose outcome was hidden, by a crash or an outage, excuses a second copy.
  const doubled = count((row) => row.copies > row.claims - row.refusals);
  const early = count(({ subject, sentAtMs }) => sentAtMs < Date.parse(asked.get(subject)?.sendAt ?? ""));

  return {
    summary: `Calls: ${calls.acknowledged} acknowledged, ${calls.refused} refused, ${calls.unknown} unknown. Stored: ${rows.length} messages, ${heldBack} of them held back. The sandboxes accepted ${copies}, ${copies - count((row) => row.copies)} of them second copies, and failed ${refusals}.`,
    claims: [
      atLeast("count", "Deliveries accepted", copies, 1),
      atLeast("count", "Calls that the providers failed", refusals, Math.floor((copies * FAILURE_RATE) / 4)),
      atMost("count", "Messages missing from an inbox", missing.length, 0),
      atMost("count", "Messages stored twice or never asked for", strays, 0),
      atMost("count", "Messages sent before their time", early, 0),
      atMost("count", "Deliveries that never reached the provider", lost, 0),
      atMost("count", "Deliveries repeated for no reason", doubled, 0),
      atMost("count", "Deliveries still being tried", retrying, Math.floor(rows.length / ONE_IN)),
    ],
  };
};

export const lose: Load["lose"] = (tx, _ledger, prepared) =>
  tx.execute(sql`
    delete from ${received} where delivery_id = (
      select delivery.id from ${deliveries} as delivery join ${messages} as message on message.id = message_id
      where message.user_id = ${theirs(prepared)} and seq is not null and state = 'accepted' limit 1)`);
