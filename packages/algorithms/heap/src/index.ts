export { Heap, type Order } from "./heap.ts";
export { firstOf, mergeSorted } from "./select.ts";
