export { fold, tidy } from "./fold.ts";
export { byCodePoint } from "./order.ts";
