// The workers that hand deliveries to a provider. Each is a leased job, which is given up only together with its
// outcome: a crash in between sends it again, under the same ID, and never loses it. The address and the preferences
// are read by the claim, so they are those of the moment of sending.
import { type Claim, type Db, isRefusal, Jobs } from "@casebook/platform/db";
import { batched, type Log, type Worker } from "@casebook/platform/flow";
import { type Backoff, backoffMs } from "@casebook/timers";
import { eq, inArray, sql } from "drizzle-orm";
import { Alarms } from "./alarms.ts";
import { type Channel, type Delivery, type QuietHours, type Step, URGENT_KINDS } from "./api.ts";
import { isOff, quietHoursOf } from "./preferences.ts";
import type { Letter, Send, Verdict } from "./providers/provider.ts";
import { quietForMs } from "./quiet-hours.ts";
import { isUsable } from "./reach.ts";
import { contacts, deliveries, messages } from "./schema.ts";

export const BACKOFF: Backoff = { firstMs: 500, maxMs: 3_600_000 };
const MAX_RETRY_AFTER_MS = 86_400_000;

interface Job {
  channel: Channel;
  contactId: string;
  state: Delivery["state"];
  failures: number;
  /** Null if the address has been removed. */
  letter: (Omit<Letter, "id"> & { isOff: boolean }) | null;
  quietHours: QuietHours | null;
}

interface Outcome {
  state: Delivery["state"];
  dueInMs: number | null;
  failures?: number;
  steps: Step[];
}

export interface Round {
  /** The deliveries of these channels share one queue. The service gives each a queue of its own. */
  channels: Channel[];
  workers: number;
  maxTries: number;
  sandboxed: Channel[];
  send: Send;
  count(channel: Channel, event: Step["event"]): void;
}

const step = (event: Step["event"], detail?: string): Step => ({
  event,
  at: new Date().toISOString(),
  detail,
});
const ending = (state: "skipped" | "accepted" | "failed", detail: string): Outcome => ({
  state,
  dueInMs: null,
  steps: [step(state, detail)],
});

const RECORD = sql`
  state = outcome->>'state', history = history || (outcome->'steps'),
  failures = coalesce((outcome->>'failures')::int, failures)`;

export function couriers(db: Db, log: Log, round: Round): Required<Worker> & { wake(): void } {
  async function attempt({
    id,
    channel,
    contactId,
    state,
    failures,
    letter,
    quietHours,
  }: Job & Claim): Promise<Outcome> {
    if (!letter) return ending("skipped", "no address");
    if (letter.isOff) return ending("skipped", "turned off");
    const quietMs =
      quietHours && !URGENT_KINDS.includes(letter.kind) ? quietForMs(quietHours, Date.now()) : 0;
    if (quietMs > 0)
      return {
        state: "waiting",
        dueInMs: quietMs,
        steps: state === "waiting" ? [] : [step("waiting", "quiet hours")],
      };

    const verdict = await round.send(channel, { id, ...letter });
    if (verdict.is === "temporary") return retry(verdict, failures + 1);
    if (verdict.is === "gone") await db.delete(contacts).where(eq(contacts.id, BigInt(contactId)));
    return ending(verdict.is === "accepted" ? "accepted" : "failed", verdict.detail);
  }

  function retry({ detail, retryAfterMs = 0 }: Verdict, failures: number): Outcome {
    const steps = [step("failed", detail)];
    if (failures >= round.maxTries)
      return { state: "dead", dueInMs: null, failures, steps: [...steps, step("dead")] };
    // Added, because all who are told the same time would otherwise return at it.
    const dueInMs = Math.min(retryAfterMs, MAX_RETRY_AFTER_MS) + backoffMs(BACKOFF, failures, Math.random);
    return { state: "queued", dueInMs, failures, steps };
  }

  const record = batched<Outcome & Claim, unknown>(
    async (outcomes) => {
      await jobs.release(db, outcomes, RECORD);
      return outcomes;
    },
    { blamesAnItem: isRefusal },
  );

  const jobs: Jobs<Job> = new Jobs<Job>(db, log, {
    name: `the ${round.channels.join(" and ")} deliveries`,
    key: deliveries.id,
    where: inArray(deliveries.channel, round.channels),
    concurrency: round.workers,
    keepPlans: true,
    columns: sql`
      channel, contact_id::text as "contactId", state, failures, ${quietHoursOf(deliveries.userId)} as "quietHours",
      (select to_json(letter) from (
        select contact.user_id::text as "userId", address, keys, kind, subject, body, url is not null as "hasUrl",
               kind <> 'verification' and ${isOff(deliveries.userId, deliveries.channel, sql`message.kind`)} as "isOff"
        from ${messages} as message, ${contacts} as contact
        where message.id = message_id and contact.id = contact_id and ${isUsable(round.sandboxed)}) as letter) as letter`,
    async run(job) {
      const outcome = await attempt(job);
      await record({ id: job.id, fence: job.fence, ...outcome });
      for (const { event } of outcome.steps) round.count(job.channel, event);
      if (outcome.dueInMs !== null) retries.set(outcome.dueInMs, job.id);
    },
  });
  const retries = new Alarms<string>(jobs.wake);

  return {
    wake: jobs.wake,
    catchUp: () => jobs.catchUp(),
    stop() {
      retries.stop();
      return jobs.stop();
    },
  };
}
