export { fold, tidy } from "./fold.ts";
export { byCodePoint } from "./order.ts";
export { eachWord, words } from "./words.ts";
