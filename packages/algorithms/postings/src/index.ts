export { gain, rarity, tallyOf } from "./bm25.ts";
export { buildSegment, type Document } from "./build.ts";
export { parseQuery, type Query } from "./query.ts";
export { byRank, type Hit, Index } from "./rank.ts";
export { scanner } from "./scan.ts";
export { Segment } from "./segment.ts";
export { type Excerpt, excerpt } from "./snippet.ts";
export { type Analyzer, analyzer } from "./terms.ts";
