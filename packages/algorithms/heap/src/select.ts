// The two things that heaps are mostly used for. Both hold only k items, however long the input.
import { Heap, type Order } from "./heap.ts";

/** The first `count` items in the given order, without sorting the rest. */
export function firstOf<T>(items: Iterable<T>, count: number, order: Order<T>): T[] {
  // Reversed, so that the one on top is the one to give up.
  const kept = new Heap<T>((a, b) => order(b, a));
  for (const item of items) {
    const last = kept.peek();
    if (kept.size < count) kept.push(item);
    else if (last !== undefined && order(item, last) < 0) kept.replace(item);
  }
  return kept.sorted().reverse();
}

/** Merges lists that are each in order, reading no further than its caller does. Ties go to the earlier list. */
export function* mergeSorted<T>(lists: Iterable<Iterable<T>>, order: Order<T>): Generator<T, void> {
  const heads = new Heap<{ item: T; rest: Iterator<T>; list: number }>(
    (a, b) => order(a.item, b.item) || a.list - b.list,
  );
  for (const list of lists) {
    const rest = list[Symbol.iterator]();
    const first = rest.next();
    if (!first.done) heads.push({ item: first.value, rest, list: heads.size });
  }
  for (let head = heads.peek(); head; head = heads.peek()) {
    yield head.item;
    const next = head.rest.next();
    if (next.done) heads.pop();
    else {
      head.item = next.value;
      heads.replace(head);
    }
  }
}
