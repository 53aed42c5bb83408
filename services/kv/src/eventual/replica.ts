// What one node holds, and the Merkle tree of it. States only ever merge, so they may arrive in any order, and twice.
// None leaves this node before it is durable: were a dot seen elsewhere and then lost here, it would be given out again.
import { digestOf, HybridClock, MerkleTree } from "@casebook/replication";
import { type Host, sleep } from "@casebook/simulation";
import { type Engine, Overlay, type Page } from "@casebook/storage";
import { ALL_KEYS, kindOf, TREE_DEPTHS } from "./keys.ts";
import { type Edit, edited, merge, type Outcome } from "./kinds.ts";

// A row is `<writer> <state>`. The writer is this node's name in the key's vector, made up when it first edits the key.
// A node that has handed a key away, or lost its disk, no longer knows its count, and so must never use that name again.
const writerIn = (row = " ") => row.slice(0, row.indexOf(" "));
const stateIn = (row: string) => row.slice(row.indexOf(" ") + 1);

export class Replica {
  readonly tree = new MerkleTree(TREE_DEPTHS);
  /** The same engine holds the node's own notes, which commit along with what they are about. */
  readonly overlay: Overlay;
  readonly #host: Host;
  readonly #engine: Engine;
  readonly #clock: HybridClock;
  /** The tree is not stored. It is built after each start, and covers the keys before this one. */
  #treeEnd: string | undefined = ALL_KEYS[0];

  constructor(host: Host, engine: Engine) {
    this.#host = host;
    this.#engine = engine;
    this.overlay = new Overlay(engine);
    this.#clock = new HybridClock(host.name, host.nowMs);
    this.#buildTree().catch(host.report);
  }

  get isTreeWhole(): boolean {
    return this.#treeEnd === undefined;
  }

  get(key: string): string | undefined {
    const row = this.#engine.get(key);
    return row && stateIn(row);
  }

  scan(from: string, to: string): Page {
    const { entries, next } = this.#engine.scan(from, to);
    return { entries: entries.map(([key, row]) => [key, stateIn(row)]), next };
  }

  /** Makes a write. `known` is what a read has found elsewhere. */
  async edit(key: string, edit: Edit, known?: string): Promise<Outcome> {
    const row = this.overlay.get(key);
    const writer = writerIn(row) || this.#newWriter();
    const outcome = edited(merge(kindOf(key), row && stateIn(row), known), edit, writer, this.#clock);
    if ("state" in outcome) this.#replace(key, row, writer, outcome.state);
    await this.overlay.commit();
    return outcome;
  }

  /** Takes in another replica's state, for the next commit. Returns whether any of it was new. */
  merge(key: string, state: string): boolean {
    const row = this.overlay.get(key);
    const before = row && stateIn(row);
    const after = merge(kindOf(key), before, state);
    if (after !== before) this.#replace(key, row, writerIn(row), after);
    return after !== before;
  }

  /** Drops a key that others now hold, unless it has changed since they were given `state`. */
  forget(key: string, state: string): void {
    const row = this.overlay.get(key);
    if (row && stateIn(row) === state) this.#replace(key, row, "", undefined);
  }

  #newWriter(): string {
    return `${this.#host.name}:${Math.floor(this.#host.random() * 2 ** 31).toString(36)}`;
  }

  #replace(key: string, row: string | undefined, writer: string, state: string | undefined): void {
    this.overlay.set(key, state ? `${writer} ${state}` : null);
    if (this.#treeEnd === undefined || key < this.#treeEnd)
      this.tree.replace(key, row ? digestOf(key, stateIn(row)) : 0, state ? digestOf(key, state) : 0);
  }

  async #buildTree(): Promise<void> {
    while (this.#treeEnd !== undefined) {
      const { entries, next } = this.overlay.scan(this.#treeEnd, ALL_KEYS[1]);
      for (const [key, row] of entries) this.tree.replace(key, 0, digestOf(key, stateIn(row)));
      this.#treeEnd = next;
      if (next) await sleep(this.#host, 0);
    }
  }
}
