export { SHARE_EVERY_MS } from "./allowances.ts";
export { rateLimitHeaders, tooManyRequests } from "./http.ts";
export { type Check, type Decision, defineLimit, type Limit } from "./limit.ts";
export { Limiter } from "./limiter.ts";
export { limitSettings, openLimiter } from "./open.ts";
export { SharedStore } from "./shared.ts";
export { subscriberOf } from "./subscriber.ts";
