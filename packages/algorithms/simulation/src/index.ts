export { channel, type Host, type Receiver, shuffled, sleep } from "./host.ts";
export { type Call, unlinearizableKeys } from "./linearizable.ts";
export { forever, ifUnanswered, procedure, Unanswered } from "./procedure.ts";
export { CALM, Simulator, type Weather } from "./simulator.ts";
