// Clicks are telemetry: they leave for the event log in batches, so a redirect waits for nothing, and a crash loses
// the last second's worth.
import type { IncomingMessage } from "node:http";
import { hash32 } from "@casebook/hashing";
import { type Events, Telemetry } from "@casebook/platform/events";
import type { Log } from "@casebook/platform/flow";
import { type ClickBatch, clicksTopic } from "./api.ts";
import type { Visit } from "./visit.ts";

/** A link's clicks always go to the same shard, so two consumers never contend for its row. */
const SHARDS = 8;
/** Even with the longest aliases and host names, this many fit in one event. */
const CLICKS_PER_EVENT = 2000;

export class Clicks extends Telemetry<ClickBatch> {
  readonly counts = { recorded: 0, ignored: 0, dropped: 0 };
  readonly #visitOf: (req: IncomingMessage) => Visit | undefined;

  constructor(events: Events, log: Log, visitOf: (req: IncomingMessage) => Visit | undefined) {
    super(events, log, {
      topic: clicksTopic,
      itemsPerEvent: CLICKS_PER_EVENT,
      empty: (minute) => ({ minute, codes: [], visitors: [], referrers: [] }),
    });
    this.#visitOf = visitOf;
  }

  record(code: string, req: IncomingMessage, nowMs: number): void {
    const visit = this.#visitOf(req);
    if (!visit) return void this.counts.ignored++;
    const batch = this.roomFor(hash32(code) % SHARDS, code.length + visit.referrer.length, nowMs);
    if (!batch) return void this.counts.dropped++;
    batch.codes.push(code);
    batch.visitors.push(visit.visitor);
    batch.referrers.push(visit.referrer);
    this.counts.recorded++;
  }
}
