export { type Backoff, backoffMs } from "./backoff.ts";
export { TimingWheel } from "./wheel.ts";
