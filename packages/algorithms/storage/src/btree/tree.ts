// A B+Tree: values in the leaves, all at one depth, and above them the first key of each child. A commit copies every
// leaf that it changes and the path from there to the root, so readers go on using the old tree until it is durable.
import { GroupCommit } from "../commits.ts";
import type { Disk } from "../disk.ts";
import { byKey, type Change, type Engine, type Entry, type Page, pageOf } from "../engine.ts";
import { isBranch, Nodes, pageIn } from "./nodes.ts";
import { NO_PAGE, Pages } from "./pages.ts";

/** The child of a branch in which `key` belongs. The first child also takes whatever comes before it. */
const childFor = (branch: Entry[], key: string) =>
  Math.max(
    0,
    branch.findLastIndex(([first]) => first <= key),
  );

export class BTree implements Engine {
  readonly #pages: Pages;
  readonly #nodes: Nodes;
  readonly #commits: GroupCommit;

  /** Reads the whole tree, to learn which pages are free. */
  static async open(disk: Disk): Promise<BTree> {
    return new BTree(disk, await Pages.open(disk));
  }

  private constructor(disk: Disk, pages: Pages) {
    this.#pages = pages;
    this.#nodes = new Nodes(pages);
    this.#commits = new GroupCommit(disk, (changes) => this.#commit(changes));
    pages.freeAllBut(this.#pagesUnder(pages.root));
  }

  get(key: string): string | undefined {
    let node = this.#nodes.read(this.#pages.root);
    while (isBranch(node)) node = this.#nodes.read(pageIn(node[childFor(node, key)]?.[1]));
    const slot = node.find(([other]) => other === key)?.[1];
    return slot && this.#nodes.valueIn(slot);
  }

  scan(from: string, to: string, limit?: number): Page {
    return pageOf(this.#from(this.#pages.root, from), to, limit);
  }

  write(changes: Change[]): Promise<void> {
    return this.#commits.write(changes);
  }

  async close(): Promise<void> {
    await this.#commits.end(new Error("The engine is closed"));
    await this.#pages.close();
  }

  *#from(page: number, key: string): Generator<Entry> {
    const node = this.#nodes.read(page);
    if (isBranch(node))
      for (const [, slot] of node.slice(childFor(node, key))) yield* this.#from(pageIn(slot), key);
    else for (const [other, slot] of node) if (other >= key) yield [other, this.#nodes.valueIn(slot)];
  }

  *#pagesUnder(page: number): Generator<number> {
    yield page;
    const node = this.#nodes.read(page);
    for (const [, slot] of node) {
      if (isBranch(node)) yield* this.#pagesUnder(pageIn(slot));
      else for (const link of this.#nodes.chainOf(slot)) yield link.page;
    }
  }

  /** The tree grows at its root, which keeps every leaf at the same depth. */
  #commit(changes: Change[]): Promise<void> {
    let top = this.#changed(this.#pages.root, [...new Map(changes)]);
    while (top.length > 1 || (top.length === 1 && !isBranch(top))) top = this.#nodes.write(top);
    return this.#pages.commit(pageIn(top[0]?.[1]));
  }

  /** The entries of a node once the changes are made. Its own page is given up. */
  #changed(page: number, changes: Change[]): Entry[] {
    const node = this.#nodes.read(page);
    if (page !== NO_PAGE) this.#pages.release(page);
    return isBranch(node) ? this.#changedBranch(node, changes) : this.#changedLeaf(node, changes);
  }

  /** A child that has grown is split, and one that is empty is dropped. */
  #changedBranch(branch: Entry[], changes: Change[]): Entry[] {
    const shares = branch.map((): Change[] => []);
    for (const change of changes) shares[childFor(branch, change[0])]?.push(change);
    return branch.flatMap((child, i) =>
      shares[i]?.length ? this.#nodes.write(this.#changed(pageIn(child[1]), shares[i])) : [child],
    );
  }

  #changedLeaf(leaf: Entry[], changes: Change[]): Entry[] {
    const slots = new Map(leaf);
    for (const [key, value] of changes) {
      for (const { page } of this.#nodes.chainOf(slots.get(key))) this.#pages.release(page);
      if (value === null) slots.delete(key);
      else slots.set(key, this.#nodes.slotFor(value));
    }
    return [...slots].sort(byKey);
  }
}
