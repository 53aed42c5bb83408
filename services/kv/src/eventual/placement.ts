// Which nodes hold which keys. Keys fall into fixed partitions, and each partition goes to the nodes that follow it on a
// consistent-hash ring. The ring changes in stages, and at each one every node may be a stage ahead of another.
import { Ring } from "@casebook/hashing";
import { copiesOf, partitionOf } from "./keys.ts";

export interface RingNode {
  name: string;
  zone: string;
}

/** Writes that land between the copy and the start of writing to both are why there is a second copy. */
export const STAGES = ["copy", "write-both", "catch-up", "move-reads", "clean-up", "stable"] as const;

/** The version says which change this is, and its stage. */
export interface Layout {
  version: number;
  from: RingNode[];
  to: RingNode[];
}

const stageOf = ({ version }: Layout) => STAGES[version % STAGES.length] ?? "stable";

export const firstLayout = (nodes: RingNode[]): Layout => ({
  version: STAGES.length - 1,
  from: nodes,
  to: nodes,
});

/** Every node, in the order in which they take a partition: one from each zone, then a second from each, and so on. */
function preferences(nodes: RingNode[]): (partition: number) => string[] {
  const ring = new Ring(nodes);
  const known: string[][] = [];
  return (partition) => {
    known[partition] ??= [...ring.successors(`partition ${partition}`)]
      .map((node, i, all) => ({
        node,
        turn: all.slice(0, i).filter(({ zone }) => zone === node.zone).length,
      }))
      .sort((a, b) => a.turn - b.turn)
      .map(({ node }) => node.name);
    return known[partition];
  };
}

/** Its methods take a key, or the prefix of a partition. */
export class Placement {
  readonly layout: Layout;
  readonly stage: (typeof STAGES)[number];
  readonly #from: (partition: number) => string[];
  readonly #to: (partition: number) => string[];

  constructor(layout: Layout) {
    this.layout = layout;
    this.stage = stageOf(layout);
    this.#to = preferences(layout.to);
    this.#from = this.#isPast("move-reads") ? this.#to : preferences(layout.from);
  }

  /** The layout that begins a change. It may take over from one that is under way. */
  changedTo(to: RingNode[]): Layout {
    const version = (Math.floor(this.layout.version / STAGES.length) + 1) * STAGES.length;
    return { version, from: this.#isPast("catch-up") ? this.layout.to : this.layout.from, to };
  }

  oldHomes(key: string): string[] {
    return this.#from(partitionOf(key)).slice(0, copiesOf(key));
  }

  newHomes(key: string): string[] {
    return this.#to(partitionOf(key)).slice(0, copiesOf(key));
  }

  readers(key: string): string[] {
    return this.#isPast("catch-up") ? this.newHomes(key) : this.oldHomes(key);
  }

  /** A write needs its quorum in each group, so that it is seen whichever group a node still or already reads from. */
  writers(key: string): string[][] {
    const isBoth = this.#isPast("copy") && !this.#isPast("move-reads");
    return isBoth ? [this.oldHomes(key), this.newHomes(key)] : [this.readers(key)];
  }

  /** All who should keep the key at this stage. */
  homes(key: string): string[] {
    return this.#from === this.#to
      ? this.newHomes(key)
      : [...new Set([...this.oldHomes(key), ...this.newHomes(key)])];
  }

  /** Who may take a write for a home that is down, in order. */
  standIns(key: string): string[] {
    const homes = this.homes(key);
    return this.#to(partitionOf(key)).filter((name) => !homes.includes(name));
  }

  #isPast(stage: (typeof STAGES)[number]): boolean {
    return STAGES.indexOf(this.stage) > STAGES.indexOf(stage);
  }
}
