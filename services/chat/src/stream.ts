// One device's entries, once each and in order. A hint is passed on only if it begins exactly where the cursor
// ends. Anything else is a gap, which is read from Postgres while later hints wait: so none need be trusted.
import type { Cursor } from "./cursor.ts";
import type { Hint } from "./inboxes.ts";
import type { Sync } from "./sync.ts";

/** Hints past this many are dropped, which only leaves another gap. */
const MAX_HELD = 200;

/** A hint with its entries as JSON, written once for all who get them, and without the brackets. */
export interface Offer extends Hint {
  json: string;
}

export const jsonOf = (entries: unknown[]) => JSON.stringify(entries).slice(1, -1);

export interface Reader {
  readonly userId: string;
  /** The most entries that it takes from Postgres at once. */
  readonly limit: number;
  /** The stream's cursor is just past these. Reading goes on once the result has resolved. */
  takePage(json: string, more: boolean): unknown;
  /** Returns false to get them as a page instead. */
  takeLive(json: string, count: number): boolean;
  /** For what is not stored. */
  signal?(json: string): void;
  end(error: unknown): void;
}

export interface Source {
  sync: Sync;
  /** Told whenever the logs that a stream follows may have changed. */
  refollow(stream: Stream, before: string[]): void;
  counts: { live: number; fetched: number };
}

export class Stream {
  readonly reader: Reader;
  cursor: Cursor;
  readonly #source: Source;
  /** Defined while it is reading from Postgres. */
  #held: [Offer, number | undefined][] | undefined;
  #closed = false;

  constructor(reader: Reader, cursor: Cursor, source: Source) {
    this.reader = reader;
    this.cursor = cursor;
    this.#source = source;
  }

  /** `position` is where the hint ends in this user's inbox. Without one, it came by way of the log. */
  offer(offer: Offer, position?: number): void {
    if (this.#closed) return;
    if (this.#held) {
      if (this.#held.length === MAX_HELD) this.#held.shift();
      return void this.#held.push([offer, position]);
    }
    const { cursor } = this;
    const { conversationId, version, entries, json, follow } = offer;
    const reached = version ? cursor.versionOf(conversationId) : undefined;
    const [from, to] = position === undefined ? [reached, version] : [cursor.position, position];
    if (from === undefined || from >= to) return;

    const count = entries.length;
    const fits = from === to - count && (reached === undefined || reached === version - count);
    if (!fits || !this.reader.takeLive(json, count)) return void this.catchUp();
    this.#source.counts.live += count;
    if (position === undefined) return void cursor.follow(conversationId, version);
    cursor.position = position;
    if (!follow && reached === undefined) return;
    const before = cursor.followed;
    cursor.follow(conversationId, follow ? version : undefined);
    this.#source.refollow(this, before);
  }

  /** A cursor proves nothing while it is catching up: it may be as the device gave it. */
  hasRead(conversationId: string, version: number): boolean {
    return !this.#held && (this.cursor.versionOf(conversationId) ?? 0) >= version;
  }

  /** Never rejects: a failure ends the reader. */
  async catchUp(): Promise<void> {
    if (this.#held) return;
    const held: [Offer, number | undefined][] = [];
    this.#held = held;
    try {
      for (let more = true; more && !this.#closed; ) {
        const page = await this.#source.sync.read(this.reader.userId, this.cursor, this.reader.limit);
        if (this.#closed) return;
        const before = this.cursor.followed;
        ({ cursor: this.cursor, more } = page);
        this.#source.refollow(this, before);
        this.#source.counts.fetched += page.items.length;
        await this.reader.takePage(jsonOf(page.items), more);
      }
    } catch (error) {
      return this.reader.end(error);
    }
    this.#held = undefined;
    for (const [offer, position] of held) this.offer(offer, position);
  }

  close(): void {
    this.#closed = true;
  }
}
