import { Bucket } from "./buckets.ts";
import type { Meter, Rate } from "./meter.ts";
import { FixedWindow, SlidingCounter, SlidingLog } from "./windows.ts";

export { ALGORITHMS, type Meter, type Rate } from "./meter.ts";

const METERS = {
  "token-bucket": Bucket,
  "leaky-bucket": Bucket,
  "fixed-window": FixedWindow,
  "sliding-log": SlidingLog,
  "sliding-counter": SlidingCounter,
};

/** Its clock is whole milliseconds from 0 up, and must never go back. */
export const meterFor = (rate: Rate): Meter => new METERS[rate.algorithm](rate);
