// How many different keys there are: the sum over partitions, or an estimate from one pass and 4 KiB.
import { countWords, reduce } from "@casebook/external";
import { hashBytes } from "@casebook/hashing";
import { HyperLogLog } from "@casebook/sketches";
import type { Job } from "../job.ts";
import type { Output } from "../output.ts";
import { mostPasses } from "../report.ts";
import { partitionsOf, type Share, shuffle } from "../shuffle.ts";
import type { Source } from "../source.ts";
import type { Desk } from "../stage.ts";

/** Not the job's, so that the same file always gives the same estimate. */
const SKETCH_SEED = 0x5bd1e995;

export async function distinct(job: Job, source: Source, output: Output): Promise<void> {
  const results = await job.reduce(
    countKeys,
    partitionsOf(await shuffle(job, "the input", source, { addresses: "hash" })),
  );
  job.report.pass("count the keys of each partition, split again if it is too large", mostPasses(results));
  output.text(`${results.reduce((sum, { keys }) => sum + keys, 0)}\n`);
}

export function countKeys(desk: Desk, partition: Share) {
  let keys = 0;
  const passes = partition.ofAddresses
    ? countWords(desk, partition.runs, desk.seed, ({ length }) => (keys += length))
    : reduce(desk, partition, desk.seed, { onTable: (table) => (keys += table.size) });
  return { keys, passes };
}

export async function estimateDistinct(job: Job, source: Source, output: Output): Promise<void> {
  const all = new HyperLogLog();
  for (const sketch of await job.scan(source, sketchKeys, {}))
    all.merge(HyperLogLog.fromBytes(Buffer.from(sketch, "base64")));
  job.report.pass("add every key to a HyperLogLog, whose standard error is 1.6%");
  output.text(`${all.estimate()}\n`);
}

export function sketchKeys() {
  const sketch = new HyperLogLog();
  return {
    visit: (view: DataView, start: number, end: number) =>
      sketch.add(HyperLogLog.mark(hashBytes(view, start, end, SKETCH_SEED))),
    finish: () => sketch.toBytes().toString("base64"),
  };
}
