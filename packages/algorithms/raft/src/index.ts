export { Group } from "./group.ts";
export { Log } from "./log.ts";
export { type Limits, TICK_MS } from "./member.ts";
export { ELECTION_TICKS, Raft } from "./raft.ts";
export { SafetyChecker } from "./safety.ts";
export type { State } from "./state.ts";
