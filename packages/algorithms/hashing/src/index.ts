export { hashBytes } from "./bytes.ts";
export { seededRandom } from "./random.ts";
export { type Member, Ring } from "./ring.ts";
export { assignSlots, SLOTS, slotOf } from "./slots.ts";
export { avalanche, hash32, hash64 } from "./strings.ts";
