// Mostly posts, each an event through the outbox and the log, with enough reads to keep timelines in Redis.
import { arrivals } from "@casebook/platform/k6";

export { home, post } from "./members.ts";

export const options = arrivals({ post: 0.8, home: 0.2 });
