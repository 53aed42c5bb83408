// Randomness that is the same on every run.
import { hash32 } from "./strings.ts";

/** Numbers in [0, 1): the hashes of a counter. */
export function seededRandom(seed: number): () => number {
  let counter = 0;
  return () => hash32(String(counter++), seed) / 2 ** 32;
}
