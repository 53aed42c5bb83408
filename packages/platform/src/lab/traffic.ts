// Made-up traffic that is the same on every run.
export { seededRandom } from "@casebook/hashing";

/** Draws ranks from 0 to `size - 1`, rank r with a weight of 1 / (r + 1)^exponent, as popularity tends to go. */
export function zipf(size: number, exponent: number, random: () => number): () => number {
  const cumulative = new Float64Array(size);
  let total = 0;
  for (let rank = 0; rank < size; rank++) {
    total += (rank + 1) ** -exponent;
    cumulative[rank] = total;
  }
  return () => {
    const point = random() * total;
    let low = 0;
    for (let high = size - 1; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((cumulative[middle] ?? 0) < point) low = middle + 1;
      else high = middle;
    }
    return low;
  };
}

/** Runs `task` for 0 to `count - 1`, `width` at a time, and returns how many seconds that took. */
export async function concurrently(
  count: number,
  width: number,
  task: (index: number) => unknown,
): Promise<number> {
  const began = performance.now();
  let next = 0;
  await Promise.all(
    Array.from({ length: width }, async () => {
      while (next < count) await task(next++);
    }),
  );
  return (performance.now() - began) / 1000;
}

/** The value that a `share` of the values lie below: 0.99 for the 99th percentile. */
export const quantile = (values: ArrayLike<number>, share: number): number =>
  Float64Array.from(values).sort()[Math.floor(share * values.length)] ?? Number.NaN;
