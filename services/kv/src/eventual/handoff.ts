// Getting data to where it belongs. A hint is a note that a home has missed a write, kept by a node that has it, and
// delivered when the home is back. A stray is a key on a node that is not its home: one that it stood in for, or held
// before the ring changed. It is dropped only once every home has it.
import { type Host, ifUnanswered, procedure, Unanswered } from "@casebook/simulation";
import { type Entry, endOf, pagesOf } from "@casebook/storage";
import type { Membership } from "./membership.ts";
import type { Replica } from "./replica.ts";

/** For any one call between nodes. */
export const TIMEOUT_MS = 2000;
const HINTS = "hint/";
const CHARACTERS_IN_A_CALL = 2 ** 20;

export class Handoff {
  hintsDelivered = 0;
  straysMoved = 0;
  /** The nodes for which there may be hints. */
  readonly owed = new Set<string>();
  /** Resolves once the node has the state on its disk. */
  readonly store: (node: string, copy: { key: string; state: string; hintFor?: string }) => Promise<true>;
  readonly #host: Host;
  readonly #replica: Replica;
  readonly #membership: Membership;
  readonly #give: (node: string, gift: { entries: Entry[]; version?: number }) => Promise<true>;

  constructor(host: Host, replica: Replica, membership: Membership) {
    this.#host = host;
    this.#replica = replica;
    this.#membership = membership;
    const { overlay } = replica;
    const durably = () => overlay.commit().then(() => true as const);

    this.store = procedure(host, "store", TIMEOUT_MS, ({ key, state, hintFor }) => {
      replica.merge(key, state);
      if (hintFor) {
        overlay.set(`${HINTS}${hintFor}/${key}`, String(host.random()));
        this.owed.add(hintFor);
      }
      return durably();
    });
    this.#give = procedure(host, "give", TIMEOUT_MS, ({ entries, version = membership.version }) => {
      // Two nodes that disagree about the ring could each give a key to the other, and both drop it.
      if (version !== membership.version) throw new Unanswered("The rings differ");
      for (const [key, state] of entries) replica.merge(key, state);
      return durably();
    });

    for (let from: string | undefined = HINTS; from; ) {
      const { entries, next } = overlay.scan(from, endOf(HINTS), 100);
      const home: string | undefined = entries[0]?.[0].split("/")[1];
      if (home) this.owed.add(home);
      from = home ? endOf(`${HINTS}${home}/`) : next;
    }
  }

  async deliverHints(): Promise<void> {
    const { isAlive, placement } = this.#membership;
    for (const home of [...this.owed]) {
      const hasLeft = placement.stage === "stable" && !placement.layout.to.some(({ name }) => name === home);
      if (!isAlive(home) && !hasLeft) continue;
      this.owed.delete(home);
      await this.#deliverTo(home, hasLeft).catch((error) => {
        this.owed.add(home);
        ifUnanswered(error);
      });
    }
  }

  /** Returns whether none is left. */
  async moveStrays(): Promise<boolean> {
    const { placement, isAlive, version } = this.#membership;
    const strays = () =>
      [...this.#replica.tree.childrenOf("").keys()].filter(
        (prefix) => !placement.homes(prefix).includes(this.#host.name),
      );

    for (const prefix of strays()) {
      const homes = placement.homes(prefix);
      if (!homes.every(isAlive)) continue;
      for (const entries of pagesOf(this.#replica, prefix, endOf(prefix))) {
        await Promise.all(homes.map((home) => this.#give(home, { entries, version })));
        if (version !== this.#membership.version) return false;
        for (const [key, state] of entries) this.#replica.forget(key, state);
        this.straysMoved += entries.length;
        await this.#replica.overlay.commit();
      }
    }
    return this.#replica.isTreeWhole && strays().length === 0;
  }

  async #deliverTo(home: string, hasLeft: boolean): Promise<void> {
    const { overlay } = this.#replica;
    const prefix = `${HINTS}${home}/`;
    for (const hints of pagesOf(overlay, prefix, endOf(prefix))) {
      // Some may be newer than what is durable, which is all that may be sent.
      await overlay.commit();
      const left = hasLeft ? [] : [...hints];
      while (left.length > 0) await this.#give(home, { entries: this.#take(left, prefix) });
      // A hint that was made again meanwhile is for a later write.
      for (const [hint, mark] of hints) if (overlay.get(hint) === mark) overlay.set(hint, null);
      this.hintsDelivered += hints.length;
      await overlay.commit();
    }
  }

  /** Takes as many of the hints as fit in one call, and returns their states. */
  #take(hints: Entry[], prefix: string): Entry[] {
    const entries: Entry[] = [];
    for (let size = 0; hints.length > 0 && size < CHARACTERS_IN_A_CALL; ) {
      const key = hints.pop()?.[0].slice(prefix.length) ?? "";
      const state = this.#replica.get(key);
      if (state) entries.push([key, state]);
      size += state?.length ?? 0;
    }
    return entries;
  }
}
