// How long to wait before trying again. The ceiling doubles with each failure, and the wait is drawn from anywhere
// below it ("full jitter"), so that those who failed together do not come back together.

export interface Backoff {
  firstMs: number;
  maxMs: number;
}

/** `failures` counts from 1. `random` gives numbers from 0 to 1. */
export const backoffMs = ({ firstMs, maxMs }: Backoff, failures: number, random: () => number): number =>
  random() * Math.min(maxMs, firstMs * 2 ** (failures - 1));
