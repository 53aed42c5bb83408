export { BTree } from "./btree/tree.ts";
export { Corruption, type Disk, type File, writeWhole } from "./disk.ts";
export { type Change, type Engine, type Entry, endOf, type Page, pagesOf } from "./engine.ts";
export { LsmTree } from "./lsm/tree.ts";
export { Overlay, overlaid } from "./overlay.ts";
export { SimulatedDisk } from "./simulated-disk.ts";
