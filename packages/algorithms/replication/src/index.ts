export { addTo, balanceOf, type Counter, mergeCounters, totalOf } from "./counters.ts";
export {
  addMember,
  type Dotted,
  discard,
  membersOf,
  mergeDotted,
  overwrite,
  removeMember,
} from "./dotted.ts";
export { Gossip } from "./gossip.ts";
export { digestOf, MerkleTree } from "./merkle.ts";
export { HybridClock, mergeRegisters, type Register } from "./register.ts";
export { advance, hasSeen, join, type Vector } from "./vector.ts";
