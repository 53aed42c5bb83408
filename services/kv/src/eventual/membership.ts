// Who is up, and which ring is in force. Both spread by gossip: each node's news is the newest layout that it knows, and
// the last for which it has done its part. A layout is stored before it is used, so a node never goes back to an older.
import { Gossip } from "@casebook/replication";
import { forever, type Host } from "@casebook/simulation";
import type { Overlay } from "@casebook/storage";
import { type Layout, Placement } from "./placement.ts";

export const ROUND_MS = 1000;
const LAYOUT = "layout";

export interface Birth {
  /** Greater at each start. */
  life: number;
  firstLayout: Layout;
  /** The nodes that can be spoken to, whether or not they have been heard of. */
  seeds(): string[];
}

export class Membership {
  readonly gossip: Gossip<{ layout: Layout; done: number }>;
  placement: Placement;
  /** Called after any news. */
  onNews = () => {};
  readonly #name: string;
  readonly #overlay: Overlay;
  #storedVersion: number;
  #adopting = Promise.resolve();
  #done = 0;

  constructor(host: Host, overlay: Overlay, { life, firstLayout, seeds }: Birth) {
    const stored = overlay.get(LAYOUT);
    this.#name = host.name;
    this.#overlay = overlay;
    this.placement = new Placement(stored ? JSON.parse(stored) : firstLayout);
    this.#storedVersion = this.version;
    this.gossip = new Gossip(host, {
      life,
      seeds,
      news: () => ({ layout: this.placement.layout, done: this.#done }),
      hear: ({ news }) => void this.adopt(news.layout).then(this.onNews, host.report),
    });
    void forever(host, ROUND_MS, () => this.gossip.round());
  }

  get version(): number {
    return this.placement.layout.version;
  }

  readonly isAlive = (name: string): boolean => this.gossip.isAlive(name);

  hasDone(name: string): boolean {
    return (name === this.#name ? this.#done : this.gossip.of(name)?.news.done) === this.version;
  }

  /** Resolves once this layout, or a newer one, is in force. */
  adopt(layout: Layout): Promise<void> {
    if (layout.version > this.#storedVersion) this.#adopting = this.#store(layout);
    return this.#adopting;
  }

  async #store(layout: Layout): Promise<void> {
    this.#storedVersion = layout.version;
    this.#overlay.set(LAYOUT, JSON.stringify(layout));
    await this.#overlay.commit();
    this.placement = new Placement(layout);
    this.gossip.announce();
    this.onNews();
  }

  finish(version: number): void {
    this.#done = version;
    this.gossip.announce();
  }
}
