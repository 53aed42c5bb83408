export { type Member, Ring } from "./ring.ts";
export { assignSlots, SLOTS, slotOf } from "./slots.ts";
export { hash32, hash64 } from "./strings.ts";
