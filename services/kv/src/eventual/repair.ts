// Anti-entropy, for what hints and reads have missed. A node walks down another's Merkle tree wherever it differs from
// its own, and at the leaves asks for the states that it lacks. The cost follows the differences, not the data.
import { digestOf } from "@casebook/replication";
import { type Host, procedure, Unanswered } from "@casebook/simulation";
import { endOf, type Page } from "@casebook/storage";
import { TIMEOUT_MS } from "./handoff.ts";
import type { Replica } from "./replica.ts";

export class Repair {
  keysRepaired = 0;
  readonly #replica: Replica;
  readonly #children: (node: string, prefix: string) => Promise<[string, number][]>;
  readonly #lacking: (node: string, range: { from: string; to: string; known: number[] }) => Promise<Page>;

  constructor(host: Host, replica: Replica) {
    this.#replica = replica;
    this.#children = procedure(host, "tree", TIMEOUT_MS, (prefix: string) => [
      ...this.#wholeTree().childrenOf(prefix),
    ]);
    this.#lacking = procedure(host, "lacking", TIMEOUT_MS, ({ from, to, known }) => {
      const [{ entries, next }, digests] = [replica.scan(from, to), new Set(known)];
      return { entries: entries.filter(([key, state]) => !digests.has(digestOf(key, state))), next };
    });
  }

  /** Once it resolves, this node has all that the other had in the partitions that are wanted. */
  async pull(node: string, isWanted: (partition: string) => boolean): Promise<void> {
    for (const partition of await this.#differing(node, ""))
      if (isWanted(partition)) await this.#descend(node, partition, "");
  }

  /** Compares every key under a prefix, by its digest. */
  async compare(node: string, prefix: string): Promise<void> {
    const end = endOf(prefix);
    for (let from: string | undefined = prefix; from !== undefined; ) {
      const own = this.#replica.scan(from, end);
      const known = own.entries.map(([key, state]) => digestOf(key, state));
      const { entries, next }: Page = await this.#lacking(node, { from, to: own.next ?? end, known });
      for (const [key, state] of entries) if (this.#replica.merge(key, state)) this.keysRepaired++;
      await this.#replica.overlay.commit();
      from = next ?? own.next;
    }
  }

  async #descend(node: string, prefix: string, parent: string): Promise<void> {
    const { tree } = this.#replica;
    if (tree.isLeaf(prefix) || !tree.childrenOf(parent).has(prefix)) return this.compare(node, prefix);
    const children = await this.#differing(node, prefix);
    if (children.every((child) => tree.isLeaf(child)))
      await Promise.all(children.map((leaf) => this.compare(node, leaf)));
    else for (const child of children) await this.#descend(node, child, prefix);
  }

  async #differing(node: string, prefix: string): Promise<string[]> {
    const theirs = await this.#children(node, prefix);
    const ours = this.#wholeTree().childrenOf(prefix);
    return theirs.flatMap(([child, hash]) => (ours.get(child) === hash ? [] : child));
  }

  #wholeTree() {
    if (!this.#replica.isTreeWhole) throw new Unanswered("The Merkle tree is still being built");
    return this.#replica.tree;
  }
}
