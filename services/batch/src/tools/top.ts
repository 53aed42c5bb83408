// The most frequent keys, or words. A key is counted in one partition only, so the first k of all are among the first
// k of each, which a min-heap picks.
import {
  compare,
  countWords,
  cut,
  type KeyTable,
  reduce,
  type SortedRun,
  Sorter,
  VALUE_BYTES,
} from "@casebook/external";
import { firstOf, type Order } from "@casebook/heap";
import { writeAddress } from "../addresses.ts";
import type { Job } from "../job.ts";
import type { Output } from "../output.ts";
import { mostPasses } from "../report.ts";
import { partitionsOf, type Share, type Shuffling, shuffle } from "../shuffle.ts";
import type { Source } from "../source.ts";
import type { Desk } from "../stage.ts";

/** The heap is outside the budget. For a larger k, every key goes to the sorter. */
const MAX_HEAP = 10_000;

export async function top(
  job: Job,
  source: Source,
  output: Output,
  k: number,
  shuffling: Partial<Shuffling> = { addresses: "hash" },
) {
  const partitions = partitionsOf(await shuffle(job, "the input", source, shuffling));
  const results = await job.reduce(
    pickWinners,
    partitions.map((partition) => ({ ...partition, k })),
  );
  job.report.pass(
    `count each partition, split again if it is too large, and keep its first ${k}`,
    mostPasses(results),
  );
  await printWinners(
    job,
    results.flatMap(({ winners }) => winners),
    output,
    k,
  );
}

/** A winner is how far its count falls short of this, and then its key, so that byte order is the answer's. */
const CEILING = Number.MAX_SAFE_INTEGER;

export function pickWinners({ disk, memory, seed }: Desk, { runs, ofAddresses, k }: Share & { k: number }) {
  const [forSorting, forCounting] = cut(memory, memory.length / 4);
  const sorter = new Sorter({ disk, memory: forSorting });
  const workspace = { disk, memory: forCounting };
  const passes = ofAddresses
    ? countWords(workspace, runs, seed, (addresses, counts) => pickAddresses(addresses, counts, k, sorter))
    : reduce(workspace, { runs }, seed, { onTable: (table) => pickText(table, k, sorter) });
  return { winners: sorter.finish(), passes };
}

const pick = (entries: Iterable<number>, k: number, order: Order<number>) =>
  k <= MAX_HEAP ? firstOf(entries, k, order) : entries;

function pickText(table: KeyTable, k: number, winners: Sorter): void {
  const { view } = table;
  const inOrder = (a: number, b: number) =>
    table.countOf(b) - table.countOf(a) ||
    compare(view, a + VALUE_BYTES, table.endOf(a), view, b + VALUE_BYTES, table.endOf(b));
  for (const entry of pick(table, k, inOrder)) {
    view.setFloat64(entry, CEILING - table.countOf(entry));
    winners.addSpan(view, entry, table.endOf(entry));
  }
}

/** As `keys()` of an array, without an object for each step. */
function indexesBelow(length: number): Iterable<number> {
  const step = { done: false, value: -1 };
  function next() {
    step.done = ++step.value === length;
    return step;
  }
  return { [Symbol.iterator]: () => ({ next }) };
}

function pickAddresses(addresses: Int32Array, counts: Float64Array, k: number, winners: Sorter): void {
  const winner = new DataView(new ArrayBuffer(VALUE_BYTES + 16));
  const inOrder = (a: number, b: number) =>
    (counts[b] ?? 0) - (counts[a] ?? 0) || ((addresses[a] ?? 0) >>> 0 < (addresses[b] ?? 0) >>> 0 ? -1 : 1);
  for (const entry of pick(indexesBelow(addresses.length), k, inOrder)) {
    winner.setFloat64(0, CEILING - (counts[entry] ?? 0));
    winners.addSpan(winner, 0, writeAddress(addresses[entry] ?? 0, winner, VALUE_BYTES));
  }
}

export async function printWinners(job: Job, winners: SortedRun[], output: Output, k: number): Promise<void> {
  await job.print(winners, output, ({ view, start, end }) => {
    output.text(`${CEILING - view.getFloat64(start)}\t`);
    output.line(view, start + VALUE_BYTES, end);
    return --k > 0;
  });
}
