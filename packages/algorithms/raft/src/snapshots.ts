// §7. A node that is too far behind fetches the state a page at a time, while the sender goes on applying entries. A
// snapshot holds only what is committed, so it is as good from a deposed leader as from the present one.
import { type Host, procedure } from "@casebook/simulation";
import type { Page } from "@casebook/storage";
import type { Position } from "./messages.ts";
import type { State } from "./state.ts";

const TIMEOUT_MS = 2000;
/** A view whose reader has gone quiet is dropped. */
const VIEW_MS = 2 * TIMEOUT_MS;

/** The first request has no index, and opens a view. */
type Request = { index?: number; from: string };

export class Snapshots {
  readonly #host: Host;
  readonly #state: State;
  readonly #page: (to: string, request: Request) => Promise<(Page & { at: Position }) | null>;
  readonly #expiries = new Map<string, () => void>();

  constructor(host: Host, state: State, pageKeys: number) {
    this.#host = host;
    this.#state = state;
    this.#page = procedure(host, "raft.snapshot", TIMEOUT_MS, ({ index, from }: Request, reader) => {
      if (index === undefined) state.views.set(reader, { at: state.applied, before: new Map() });
      const view = state.views.get(reader);
      if (!view || view.at.index !== (index ?? view.at.index)) return null;
      this.#expiries.get(reader)?.();
      this.#expiries.set(
        reader,
        host.after(VIEW_MS, () => state.views.delete(reader)),
      );
      return { ...state.pageOf(view, from, pageKeys), at: view.at };
    });
  }

  /** `offer` is called once all of it is here. If it is still wanted, `adopt` makes it the state. */
  async fetch(sender: string, offer: (at: Position, adopt: (at: Position) => void) => void): Promise<void> {
    const generation = this.#state.beside(Math.floor(this.#host.random() * 2 ** 32).toString(36));
    try {
      let page = await this.#page(sender, { from: "" });
      while (page) {
        await generation.add(page.entries);
        if (page.next === undefined) break;
        page = await this.#page(sender, { index: page.at.index, from: page.next });
      }
      if (page) offer(page.at, generation.adopt);
    } finally {
      await this.#state.sweep();
    }
  }
}
