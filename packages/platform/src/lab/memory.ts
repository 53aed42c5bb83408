// How much memory a thing keeps alive, on the heap and in typed arrays.
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

async function bytesInUse(): Promise<number> {
  setFlagsFromString("--expose-gc");
  // Twice, because the arrays that one collection finds dead are freed only afterwards.
  for (let pass = 0; pass < 2; pass++) {
    runInNewContext("gc()");
    await setImmediate();
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

export async function megabytesHeldBy<T>(make: () => T | Promise<T>): Promise<[made: T, megabytes: number]> {
  const before = await bytesInUse();
  const made = await make();
  return [made, ((await bytesInUse()) - before) / 1e6];
}
