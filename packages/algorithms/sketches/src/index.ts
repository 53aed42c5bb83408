export { BloomFilter } from "./bloom.ts";
export { CountMin } from "./count-min.ts";
export { CountingBloom } from "./counting-bloom.ts";
export { HeaviestKeys } from "./heaviest.ts";
export { HyperLogLog } from "./hyperloglog.ts";
export { RotatingBloom } from "./rotating-bloom.ts";
