export { type Chunker, contentDefined, fixedSize } from "./chunkers.ts";
export { diff, type Piece, patch } from "./delta.ts";
export { type Block, BlockList, ENTRY_BYTES, HASH_BYTES, ListBuilder } from "./list.ts";
export { Splitter } from "./splitter.ts";
