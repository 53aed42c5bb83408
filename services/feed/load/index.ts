import type { Load } from "@casebook/platform/lab";
import { audit, lose } from "./audit.ts";
import { prepare } from "./prepare.ts";

export const feedLoad: Load = {
  script: new URL("feed.k6.ts", import.meta.url),
  rate: 300,
  prepare,
  audit,
  lose,
};

/** The event log has no process of its own, so it is loaded through the feed. */
export const eventsLoad: Load = {
  script: new URL("events.k6.ts", import.meta.url),
  rate: 200,
  prepare,
  audit,
  lose,
};
