// A sorted map as a linked list with express lanes. Each node stands in a random number of lanes, a quarter as many in
// each as in the one below, so a search takes log n steps and nothing is ever rebalanced.

const MAX_LANES = 16;

interface Head<Key, Value> {
  next: (Node<Key, Value> | undefined)[];
}

interface Node<Key, Value> extends Head<Key, Value> {
  key: Key;
  value: Value;
}

export class SkipList<Key, Value> {
  size = 0;
  readonly #head: Head<Key, Value> = { next: [undefined] };
  /** Where the last search left each lane. */
  readonly #path: Head<Key, Value>[] = [];
  readonly #precedes: (a: Key, b: Key) => boolean;
  readonly #random: () => number;

  constructor(precedes: (a: Key, b: Key) => boolean, random: () => number) {
    this.#precedes = precedes;
    this.#random = random;
  }

  set(key: Key, value: Value): void {
    const found = this.#seek(key);
    if (found && !this.#precedes(key, found.key)) {
      found.value = value;
      return;
    }
    let lanes = 1;
    while (lanes < MAX_LANES && this.#random() < 1 / 4) lanes++;
    const node: Node<Key, Value> = { key, value, next: new Array(lanes) };
    for (let lane = 0; lane < lanes; lane++) {
      const before = this.#path[lane] ?? this.#head;
      node.next[lane] = before.next[lane];
      before.next[lane] = node;
    }
    this.size++;
  }

  /** The entries in order, from the first that is not before `key`. */
  *from(key: Key): Generator<[Key, Value]> {
    for (let node = this.#seek(key); node; node = node.next[0]) yield [node.key, node.value];
  }

  #seek(key: Key): Node<Key, Value> | undefined {
    let at = this.#head;
    for (let lane = at.next.length - 1; lane >= 0; lane--) {
      for (let next = at.next[lane]; next && this.#precedes(next.key, key); next = at.next[lane]) at = next;
      this.#path[lane] = at;
    }
    return at.next[0];
  }
}
