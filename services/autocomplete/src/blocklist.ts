// Phrases that must not be shown. They stay in the snapshot and are filtered out of each answer, so that blocking
// and unblocking wait for no rebuild. Every instance holds the whole list, and reads it again when it changes.
import { Problem, toPage } from "@casebook/platform/api";
import { type Db, prepared, type Queries, transaction } from "@casebook/platform/db";
import { batched, every, type Log, type Worker } from "@casebook/platform/flow";
import { tidy } from "@casebook/text";
import type { Phrase } from "@casebook/trie";
import { eq, gt, sql } from "drizzle-orm";
import { foldedOf, foldPhrase } from "./keys.ts";
import { blocked, control } from "./schema.ts";

const POLL_MS = 500;
/** It also bounds how far a lookup must walk to fill its list. */
const MAX_BLOCKED = 20_000;

const readRevision = prepared<{ revision: number }>(
  sql`select blocklist::float8 as revision from ${control}`,
);

export class Blocklist implements Worker {
  /** `isAllowed` is undefined while nothing is blocked. */
  current: { revision: number; isAllowed?: (phrase: Phrase) => boolean } = { revision: 0 };
  readonly #db: Db;
  readonly #poller: Worker;
  #checkedAt = 0;

  constructor(db: Db, log: Log) {
    this.#db = db;
    this.#poller = every(POLL_MS, "Following the blocklist", log, () => this.catchUp());
  }

  /** How much may have been missed. By the wall clock, because the monotonic one stops while a laptop sleeps. */
  get ageMs(): number {
    return Math.abs(Date.now() - this.#checkedAt);
  }

  /** This and `unblock` return the revision that has the change. */
  block(text: string): Promise<number> {
    const row = { folded: foldPhrase(text), text: tidy(text) };
    return this.#revise(async (tx) => {
      await tx.insert(blocked).values(row).onConflictDoNothing();
      if ((await tx.$count(blocked)) > MAX_BLOCKED)
        throw new Problem(409, `The blocklist is at its limit of ${MAX_BLOCKED} phrases.`);
    });
  }

  unblock(text: string): Promise<number> {
    return this.#revise((tx) => tx.delete(blocked).where(eq(blocked.folded, foldPhrase(text))));
  }

  async list({ limit, cursor }: { limit: number; cursor?: string }) {
    const rows = await this.#db
      .select({ text: blocked.text })
      .from(blocked)
      .where(cursor ? gt(blocked.folded, foldPhrase(cursor, "cursor")) : undefined)
      .orderBy(blocked.folded)
      .limit(limit + 1);
    return toPage(rows, limit, (row) => row.text);
  }

  readonly catchUp = batched<void, void>(async (callers) => {
    const began = Date.now();
    const [{ revision = 0 } = {}] = await readRevision(this.#db, {});
    if (revision !== this.current.revision) {
      const rows = await this.#db.select({ folded: blocked.folded }).from(blocked);
      const hidden = new Set(rows.map((row) => row.folded));
      const isAllowed = ({ key }: Phrase) => !hidden.has(foldedOf(key));
      this.current = { revision, isAllowed: hidden.size > 0 ? isAllowed : undefined };
    }
    this.#checkedAt = began;
    return callers;
  });

  stop(): Promise<void> {
    return this.#poller.stop();
  }

  /** Raising the revision locks its row, so changes commit in the order of their revisions. */
  #revise(change: (tx: Queries) => Promise<unknown>): Promise<number> {
    return transaction(this.#db, async (tx) => {
      const [row] = await tx.update(control).set({ blocklist: sql`blocklist + 1` }).returning();
      await change(tx);
      return row?.blocklist ?? 0;
    });
  }
}
