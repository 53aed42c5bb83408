// Queries are telemetry: they leave for the event log in batches, and a crash loses the last second's worth. They
// leave without the user's ID, so nothing downstream can put one person's searches together.
import { createHmac } from "node:crypto";
import { hash32 } from "@casebook/hashing";
import { unavailable } from "@casebook/platform/api";
import { type Events, Telemetry } from "@casebook/platform/events";
import type { Log } from "@casebook/platform/flow";
import { tidy } from "@casebook/text";
import { type QueryBatch, queriesTopic } from "./api.ts";
import { foldPhrase, keyOf } from "./keys.ts";

/** A phrase always goes to the same shard, so two consumers never contend for its rows. */
const SHARDS = 8;
/** Even the longest phrases fit in one event, this many together. */
const QUERIES_PER_EVENT = 500;
const VOTER_LENGTH = 16;

export class Queries extends Telemetry<QueryBatch> {
  readonly counts = { recorded: 0, refused: 0 };
  readonly #secret: string;

  constructor(events: Events, log: Log, secret: string) {
    super(events, log, {
      topic: queriesTopic,
      itemsPerEvent: QUERIES_PER_EVENT,
      empty: (minute) => ({ minute, queries: [] }),
    });
    this.#secret = secret;
  }

  record(userId: string, locale: string, typed: string): void {
    const text = tidy(typed);
    const key = keyOf(locale, foldPhrase(text));
    const batch = this.roomFor(hash32(key) % SHARDS, 2 * text.length + VOTER_LENGTH, Date.now());
    this.counts[batch ? "recorded" : "refused"]++;
    if (!batch) throw unavailable("Too many queries are waiting for the event log.");
    const voter = createHmac("sha256", this.#secret).update(`voter ${userId} ${key}`).digest("base64url");
    batch.queries.push({ locale, text, voter: voter.slice(0, VOTER_LENGTH) });
  }
}
