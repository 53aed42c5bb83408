// Raises an event when an account is signed in to twice within five minutes. Each instance sees every sign-in in the
// journal. Rotating filters clear the many who have not been seen lately, and the record decides about the rest.
import { type Db, Journal } from "@casebook/platform/db";
import type { Outbox } from "@casebook/platform/events";
import { batched, every, type Log, type Worker } from "@casebook/platform/flow";
import { RotatingBloom } from "@casebook/sketches";
import { sql } from "drizzle-orm";
import { repeatedSignIns } from "./api.ts";
import { signIns } from "./schema.ts";

export const WINDOW_MS = 5 * 60_000;
export const SPAN_MS = 60_000;
export const FALSE_POSITIVE_RATE = 0.001;
/** A busier minute raises the share of suspects, and misses nothing. */
const SIGN_INS_PER_SPAN = 100_000;
/** A sign-in is stamped before it commits. Its transaction's timeouts add up to less than this. */
const SLOWEST_COMMIT_MS = 30_000;

const ago = (ms: number) => sql`${ms} * interval '1 millisecond'`;

export class SignInWatch implements Worker {
  /** Sign-ins so far, by what the filters said of them. */
  readonly seen = { cleared: 0, suspected: 0 };
  readonly #db: Db;
  readonly #outbox: Outbox;
  readonly #clock: () => number;
  readonly #recent = new RotatingBloom(SPAN_MS, SIGN_INS_PER_SPAN, FALSE_POSITIVE_RATE);
  readonly #suspects = new Set<string>();
  readonly #journal: Journal;
  readonly #workers: Worker[];

  constructor(db: Db, outbox: Outbox, log: Log, clock = () => performance.now()) {
    this.#db = db;
    this.#outbox = outbox;
    this.#clock = clock;
    this.#journal = new Journal(db, signIns, {
      apply: ({ created, keys }) => {
        if (created) for (const userId of keys) this.#notice(userId);
      },
      // The filters know nothing of what came before, so they are told the whole record.
      restart: async () => {
        const { rows } = await db.execute<{ users: string[] }>(
          sql`select to_json(array(select user_id::text from ${signIns})) as users`,
        );
        for (const userId of rows[0]?.users ?? []) this.#notice(userId);
      },
    });
    this.#workers = [
      every(1000, "Watching sign-ins", log, () => this.catchUp()),
      every(SPAN_MS, "Trimming sign-ins", log, () => this.trim()),
    ];
  }

  readonly catchUp = batched<void, void>(async (callers) => {
    const beganMs = this.#clock();
    await this.#journal.catchUp();
    // Only now, so that a sign-in that is seen late, after an outage, still finds the one before it.
    this.#recent.forgetBefore(beganMs - WINDOW_MS - SLOWEST_COMMIT_MS);
    while (this.#suspects.size > 0) {
      const some = [...this.#suspects].slice(0, 5000);
      await this.#confirm(some);
      for (const userId of some) this.#suspects.delete(userId);
    }
    return callers;
  });

  /** The record is trimmed here, and not by the clock alone, so that no sign-in goes before it has been looked at. */
  async trim(): Promise<void> {
    const { rows } = await this.#db.execute<{ cutoff: string }>(
      sql`select (now() - ${ago(WINDOW_MS + SLOWEST_COMMIT_MS)})::text as cutoff`,
    );
    await this.catchUp();
    await this.#db.execute(sql`delete from ${signIns} where at < ${rows[0]?.cutoff}`);
  }

  async stop(): Promise<void> {
    await Promise.all(this.#workers.map((worker) => worker.stop()));
  }

  #notice(userId: string): void {
    const isSuspect = this.#recent.mightContain(userId);
    if (isSuspect) this.#suspects.add(userId);
    this.seen[isSuspect ? "suspected" : "cleared"]++;
    this.#recent.add(userId, this.#clock());
  }

  /** Every instance gets here. The one whose update marks a sign-in is the one that raises its event. */
  async #confirm(userIds: string[]): Promise<void> {
    const events = sql`
      select user_id as key, json_build_object(
        'userId', user_id::text, 'deviceId', device_id::text, 'device', device,
        'at', to_char(at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')) as data
      from repeats order by at`;
    await this.#db.execute(sql`
      with repeats as (
        update ${signIns} as later set reported = true
        where user_id = any(${sql.param(userIds)}::bigint[]) and not reported and exists (
          select from ${signIns} as earlier
          where earlier.user_id = later.user_id and earlier.at >= later.at - ${ago(WINDOW_MS)}
            and (earlier.at, earlier.device_id) < (later.at, later.device_id))
        returning *)
      ${this.#outbox.insert(repeatedSignIns, events)}`);
    this.#outbox.wake(this.#db);
  }
}
