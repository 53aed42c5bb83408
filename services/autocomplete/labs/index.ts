// What the benchmarks share with the labs.
export { keptSnapshots, loadSnapshot } from "../src/snapshots.ts";
export { importDirectly, keystrokesOf, madeUp, madeUpPhrases } from "./phrases.ts";
