export { type Event, Events } from "./events.ts";
export { openEventLog } from "./open.ts";
export type { Outbox } from "./outbox.ts";
export { Telemetry } from "./telemetry.ts";
