export { Cache, type Read } from "./cache.ts";
export { KeyFilter } from "./filter.ts";
