// Dotted version vectors. Each value carries a dot, the one write that made it, and one vector says which writes have
// been seen at all. So a dot that has been seen and is not here was replaced or removed, and needs no tombstone of its
// own. Writers are replicas, not clients, which keeps the vector small; and two clients who write through one replica
// get different dots, so neither overwrites the other.
import { advance, countOf, join, type Vector } from "./vector.ts";

type Item<Value> = [writer: string, count: number, value: Value];

export interface Dotted<Value> {
  seen: Vector;
  /** Sorted by dot. */
  items: Item<Value>[];
}

const covers = (vector: Vector, [writer, count]: Item<unknown>) => countOf(vector, writer) >= count;
const byDot = ([a, m]: Item<unknown>, [b, n]: Item<unknown>) => (a < b ? -1 : a > b ? 1 : m - n);

/** An item stays if both have it, or if the one that lacks it has never seen it. */
export function mergeDotted<Value>(a: Dotted<Value>, b: Dotted<Value>): Dotted<Value> {
  const inB = new Set(b.items.map(([writer, count]) => `${count} ${writer}`));
  const ours = a.items.filter((item) => !covers(b.seen, item) || inB.has(`${item[1]} ${item[0]}`));
  const theirs = b.items.filter((item) => !covers(a.seen, item));
  return { seen: join(a.seen, b.seen), items: [...ours, ...theirs].sort(byDot) };
}

/** `writer` must have seen all of its own earlier writes to this state. */
function withItem<Value>({ seen, items }: Dotted<Value>, writer: string, value: Value): Dotted<Value> {
  const item: Item<Value> = [writer, countOf(seen, writer) + 1, value];
  return { seen: advance(seen, writer), items: [...items, item].sort(byDot) };
}

/** Removes what the client had read, wherever it read it. */
export const discard = <Value>({ seen, items }: Dotted<Value>, context: Vector): Dotted<Value> => ({
  seen: join(seen, context),
  items: items.filter((item) => !covers(context, item)),
});

/** Replaces what the client had read. Anything else stays, as a sibling. */
export const overwrite = <Value>(state: Dotted<Value>, context: Vector, writer: string, value: Value) =>
  withItem(discard(state, context), writer, value);

// The same structure is an observed-remove set: a removal takes away only the additions that it has seen, so an
// addition wins over a concurrent removal.

export const removeMember = <Value>(
  set: Dotted<Value>,
  member: Value,
  observed = set.seen,
): Dotted<Value> => ({
  seen: set.seen,
  items: set.items.filter((item) => item[2] !== member || !covers(observed, item)),
});

export const addMember = <Value>(set: Dotted<Value>, writer: string, member: Value) =>
  withItem(removeMember(set, member), writer, member);

export const membersOf = <Value>({ items }: Dotted<Value>) => [...new Set(items.map((item) => item[2]))];
