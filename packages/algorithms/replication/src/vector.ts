// A version vector: for each writer, how many of its writes have been seen. It is sorted by writer, so that equal
// vectors are equal as JSON too.

export type Vector = [writer: string, count: number][];

export const countOf = (vector: Vector, writer: string) =>
  vector.find(([other]) => other === writer)?.[1] ?? 0;

/** All that either has seen. */
export function join(a: Vector, b: Vector): Vector {
  if (a.length === 0 || b.length === 0) return a.length === 0 ? b : a;
  const counts = new Map(a);
  for (const [writer, count] of b) counts.set(writer, Math.max(count, counts.get(writer) ?? 0));
  return [...counts].sort(([x], [y]) => (x < y ? -1 : 1));
}

export const advance = (vector: Vector, writer: string, by = 1) =>
  by > 0 ? join(vector, [[writer, countOf(vector, writer) + by]]) : vector;

/** Whether `a` has seen all that `b` has. If neither has seen the other, they are concurrent. */
export const hasSeen = (a: Vector, b: Vector) => b.every(([writer, count]) => countOf(a, writer) >= count);
