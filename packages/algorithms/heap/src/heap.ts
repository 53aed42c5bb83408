// A priority queue in an array: the children of slot i are at 2i + 1 and 2i + 2, and no child comes before its
// parent. So the first item is always at slot 0, and adding or removing one costs log n.

/** As for `Array.sort`: negative when `a` comes first. */
export type Order<T> = (a: T, b: T) => number;

/** Items may be anything but `undefined`, which stands for "none". */
export class Heap<T> {
  readonly #items: T[] = [];
  readonly #order: Order<T>;

  constructor(order: Order<T>) {
    this.#order = order;
  }

  get size(): number {
    return this.#items.length;
  }

  peek(): T | undefined {
    return this.#items[0];
  }

  push(item: T): void {
    const items = this.#items;
    let slot = items.length;
    while (slot > 0) {
      const above = (slot - 1) >> 1;
      const parent = items[above];
      if (parent === undefined || this.#order(parent, item) <= 0) break;
      items[slot] = parent;
      slot = above;
    }
    items[slot] = item;
  }

  pop(): T | undefined {
    const last = this.#items.pop();
    return last === undefined || this.size === 0 ? last : this.replace(last);
  }

  /** Pops the first item and pushes another, in one pass. It may be the same item, after a change to its rank. */
  replace(item: T): T | undefined {
    const items = this.#items;
    const first = items[0];
    let slot = 0;
    for (let below = 1; below < items.length; below = 2 * slot + 1) {
      let child = items[below];
      const sibling = items[below + 1];
      if (child !== undefined && sibling !== undefined && this.#order(sibling, child) < 0) {
        child = sibling;
        below++;
      }
      if (child === undefined || this.#order(item, child) <= 0) break;
      items[slot] = child;
      slot = below;
    }
    items[slot] = item;
    return first;
  }

  /** Every item, in order. The heap keeps them. */
  sorted(): T[] {
    return [...this.#items].sort(this.#order);
  }
}
