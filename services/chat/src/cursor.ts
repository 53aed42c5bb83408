// Where one device has got to: a position in its user's inbox, and a version in each large group's log. The
// inbox says when to start and stop reading a log, so each entry has exactly one way of reaching the device.
import { id, invalid, Problem } from "@casebook/platform/api";
import type { Entry } from "./api.ts";

const GONE = new Problem(410, "This cursor is too old: sync from cursor=now, then load the history again.");

export interface Pointer {
  position: number;
  conversationId: string;
  version: number;
  count: number;
  follow: boolean;
  receipt: Entry | null;
}

/** One snapshot of what lies beyond a cursor. `logs` has the last version of those that the user is still in. */
export type Ahead = { end: number; pointers: Pointer[]; logs: Record<string, number> };

/** The entries of a log that come after version `after`. */
export interface Span {
  conversationId: string;
  after: number;
  count: number;
}

export class Cursor {
  position: number;
  /** Most devices follow no log, and an empty map for each idle socket would add up. */
  #logs: Map<string, number> | undefined;

  /** Takes what `toString` gave: `position_conversation-version_…`. */
  constructor(text = "0") {
    const [position, ...logs] = text.split("_");
    this.position = Number(position);
    for (const [conversationId = "", version] of logs.map((log) => log.split("-"))) {
      if (!id.safeParse(conversationId).success)
        throw invalid("cursor", "must be one that this route gave out");
      this.follow(conversationId, Number(version));
    }
  }

  get followed(): string[] {
    return [...(this.#logs?.keys() ?? [])];
  }

  versionOf(conversationId: string): number | undefined {
    return this.#logs?.get(conversationId);
  }

  /** With no version, stops following. */
  follow(conversationId: string, version: number | undefined): void {
    if (version === undefined) return void this.#logs?.delete(conversationId);
    this.#logs ??= new Map();
    this.#logs.set(conversationId, version);
  }

  toString(): string {
    let text = String(this.position);
    for (const [conversationId, version] of this.#logs ?? []) text += `_${conversationId}-${version}`;
    return text;
  }

  /** Moves over as many as `limit` entries, and returns where to find them: the inbox first, then the logs. */
  advance({ end, pointers, logs }: Ahead, limit: number): { parts: (Span | Entry)[]; more: boolean } {
    const parts: (Span | Entry)[] = [];
    let room = limit;
    /** Returns the version that the page had room to reach. */
    function take(conversationId: string, after: number, last: number): number {
      const count = Math.max(0, Math.min(last - after, room));
      if (count > 0) parts.push({ conversationId, after, count });
      room -= count;
      return after + count;
    }

    // Pointers have been swept from under the cursor, or it is from a future that a restore has undone.
    if (pointers.length === 0 && end !== this.position) throw GONE;
    let isNewToALog = false;
    for (const { position, conversationId, version, count, follow, receipt } of pointers) {
      const left = position - this.position;
      if (left > count) throw GONE;
      if (room === 0) return { parts, more: true };
      if (receipt) {
        parts.push(receipt);
        room--;
        this.position++;
        continue;
      }
      // A pointer into a log that is being followed is the user's leaving, and what came before it is still due.
      const after = version - left;
      const reached = this.versionOf(conversationId);
      if (reached !== undefined) this.follow(conversationId, take(conversationId, reached, after));
      this.position += take(conversationId, after, version) - after;
      if (this.position < position) return { parts, more: true };
      this.follow(conversationId, follow ? version : undefined);
      isNewToALog ||= follow;
    }
    if (this.position < end || isNewToALog) return { parts, more: true };

    let more = false;
    for (const [conversationId, reached] of this.#logs ?? []) {
      // The inbox is read to its end, so a log that the user is not in was put in the cursor by hand.
      const last = logs[conversationId];
      if (last !== undefined && last < reached) throw GONE;
      const version = last === undefined ? undefined : take(conversationId, reached, last);
      this.follow(conversationId, version);
      more ||= version !== last;
    }
    return { parts, more };
  }
}
