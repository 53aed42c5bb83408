// Three adjustments to V8 for a process that serves requests and holds a large cache.
import { executionAsyncResource } from "node:async_hooks";
import { setFlagsFromString } from "node:v8";

const keptAlive: object[] = [];

export function tuneEngine(): void {
  // On a large machine V8 lets garbage grow to several times the live heap before it collects.
  setFlagsFromString("--heap-growing-percent=40");

  // Requests are slow while a cache is cold, so V8 concludes that their objects live long, and from then on makes
  // them in the old heap. A busy feed then needs twice as many full collections.
  setFlagsFromString("--no-allocation-site-pretenuring");

  // Every response makes several calls to process.nextTick. If a full collection finds none of its queue
  // entries alive it drops their shape, and the call is then slow for good: a tenth of a busy server's time.
  process.nextTick(() => keptAlive.push(executionAsyncResource()));
}
