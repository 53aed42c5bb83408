// An ordinary day: six home reads and three of someone's timeline for each post.
import { arrivals } from "@casebook/platform/k6";

export { home, post, timeline } from "./members.ts";

export const options = arrivals({ home: 0.6, timeline: 0.3, post: 0.1 });
