// A function cannot be sent to a thread, so its place in this list is.
import { partitionKeys } from "./shuffle.ts";
import type { Mapper, Reducer } from "./stage.ts";
import { countKeys, sketchKeys } from "./tools/distinct.ts";
import { commonKeys, markKeys } from "./tools/intersect.ts";
import { confirmMembers, fillFilter, probeBitmap, probeFilters } from "./tools/member.ts";
import { parseNumbers } from "./tools/quantile.ts";
import { mergeRange, sortKeys } from "./tools/sort.ts";
import { pickWinners } from "./tools/top.ts";

export const MAPPERS: Mapper<never, unknown>[] = [
  partitionKeys,
  sketchKeys,
  markKeys,
  probeBitmap,
  probeFilters,
  parseNumbers,
  sortKeys,
];
export const REDUCERS: Reducer<never, unknown>[] = [
  pickWinners,
  countKeys,
  commonKeys,
  fillFilter,
  confirmMembers,
  mergeRange,
];
