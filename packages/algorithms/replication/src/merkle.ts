// A Merkle tree over the prefixes of keys. Each node's hash stands for every entry below it, so two replicas find their
// differences by descending only where they disagree. Hashes are combined by adding, not by hashing again: then a write
// updates its path without reading its neighbours.
import { hash64 } from "@casebook/hashing";

const MODULUS = 2 ** 52;

const wrapped = (sum: number) => (sum < 0 ? sum + MODULUS : sum >= MODULUS ? sum - MODULUS : sum);

export function digestOf(key: string, value: string): number {
  const keyHashes = hash64(key);
  const ofKey = keyHashes[1] ?? 0;
  const hashes = hash64(value, keyHashes[0]);
  return ((hashes[0] ?? 0) >>> 12) * 2 ** 32 + (((hashes[1] ?? 0) ^ ofKey) >>> 0);
}

export class MerkleTree {
  readonly #depths: number[];
  /** The hashes of each node's children, by their prefixes. The root is "". What is empty is left out. */
  readonly #children = new Map<string, Map<string, number>>();

  /** The length of the prefixes at each level below the root. */
  constructor(depths: number[]) {
    this.#depths = depths;
  }

  isLeaf(prefix: string): boolean {
    return prefix.length === this.#depths.at(-1);
  }

  childrenOf(prefix: string): ReadonlyMap<string, number> {
    return this.#children.get(prefix) ?? new Map();
  }

  /** Notes that an entry's digest has changed. That of no entry is 0. */
  replace(key: string, before: number, after: number): void {
    const change = after - before;
    let parent = "";
    for (const depth of this.#depths) {
      const children = this.#children.get(parent) ?? new Map<string, number>();
      if (children.size === 0) this.#children.set(parent, children);
      parent = key.slice(0, depth);
      const hash = wrapped((children.get(parent) ?? 0) + change);
      hash === 0 ? children.delete(parent) : children.set(parent, hash);
    }
  }
}
