// What the benchmarks share with the labs.
export { analyze } from "../src/analyzer.ts";
export { listSegments, loadSegment } from "../src/segments.ts";
export { untilSearchable } from "../src/waiting.ts";
export { madeUpDocument, madeUpDocuments, madeUpQueries, markOf, storeDirectly } from "./corpus.ts";
export { indexOf } from "./postings.ts";
export { madeUpWeb } from "./site.ts";
