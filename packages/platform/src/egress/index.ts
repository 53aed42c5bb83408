export { isPublic } from "./addresses.ts";
export { type Egress, guardedAgent, isForbidden } from "./guard.ts";
export { retryAfterMs } from "./retry-after.ts";
