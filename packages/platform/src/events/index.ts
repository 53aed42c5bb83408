export { DeadLetters } from "./dead-letters.ts";
export { type Event, Events } from "./events.ts";
export type { EventLog } from "./log.ts";
export { openEventLog } from "./open.ts";
export type { Outbox } from "./outbox.ts";
export { Telemetry } from "./telemetry.ts";
