// The state machine's keys, and how far the log has been applied to them. They are on disk, so they are the snapshot:
// nothing is copied until another node asks. Keys live under a generation, so that a snapshot can be received beside
// the old state and take its place in one write.
import { type Entry, endOf, type Overlay, overlaid, type Page, pagesOf } from "@casebook/storage";
import type { Position } from "./messages.ts";

const [APPLIED, KEYS] = ["v1/applied", "v1/state/"];
/** After every key that a machine may use. */
const LAST_KEY = "\uffff";

/** The state as it was at one position, for as long as it is being sent. */
export interface View {
  at: Position;
  /** The value then of each key that has changed since. */
  before: Map<string, string | null>;
}

export class State {
  applied: Position;
  readonly views = new Map<string, View>();
  readonly #overlay: Overlay;
  #prefix: string;

  constructor(overlay: Overlay) {
    this.#overlay = overlay;
    [this.applied, this.#prefix] = JSON.parse(overlay.get(APPLIED) ?? `[{"index":0,"term":0},"${KEYS}0/"]`);
  }

  get(key: string): string | undefined {
    return this.#overlay.get(this.#prefix + key);
  }

  scan(from: string, to: string, limit?: number): Page {
    const { entries, next } = this.#overlay.scan(this.#prefix + from, this.#prefix + to, limit);
    const bare = (key: string) => key.slice(this.#prefix.length);
    return { entries: entries.map(([key, value]) => [bare(key), value]), next: next && bare(next) };
  }

  set(key: string, value: string | null): void {
    for (const { before } of this.views.values())
      if (!before.has(key)) before.set(key, this.get(key) ?? null);
    this.#overlay.set(this.#prefix + key, value);
  }

  /** It is committed together with the changes, so after a crash no entry is applied twice. */
  noteApplied(position: Position): void {
    this.applied = position;
    this.#overlay.set(APPLIED, JSON.stringify([position, this.#prefix]));
  }

  pageOf({ before }: View, from: string, limit: number): Page {
    return overlaid(this.scan(from, LAST_KEY, limit), from, LAST_KEY, before);
  }

  /** A generation that no one reads until it is adopted. */
  beside(generation: string) {
    const prefix = `${KEYS}${generation}/`;
    return {
      add: (entries: Entry[]) => {
        for (const [key, value] of entries) this.#overlay.set(prefix + key, value);
        return this.#overlay.commit();
      },
      adopt: (position: Position) => {
        this.#prefix = prefix;
        this.views.clear();
        this.noteApplied(position);
      },
    };
  }

  /** Deletes every other generation. */
  async sweep(): Promise<void> {
    const others = [
      pagesOf(this.#overlay, KEYS, this.#prefix),
      pagesOf(this.#overlay, endOf(this.#prefix), endOf(KEYS)),
    ];
    for (const pages of others) {
      for (const entries of pages) {
        for (const [key] of entries) this.#overlay.set(key, null);
        await this.#overlay.commit();
      }
    }
  }
}
