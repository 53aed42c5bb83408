export { cut, type Disk, MemoryDisk, type Workspace } from "./disk.ts";
export { fewEnough, Merge, type SortedRun } from "./merge.ts";
export { RunWriter } from "./runs.ts";
export { Sorter } from "./sorter.ts";
