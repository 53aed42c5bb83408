// The keys that are in both of two inputs, in byte order. If the smaller fits in memory, the larger is only read past
// it. If not, both are split by the same hash, and a key can meet its like in one pair of partitions only.
import {
  Bitmap,
  cut,
  KeyTable,
  type Partition,
  RunReader,
  reduce,
  type SortedRun,
  Sorter,
  type TableShape,
  VALUE_BYTES,
  type Workspace,
} from "@casebook/external";
import { hashBytes } from "@casebook/hashing";
import { writeAddress } from "../addresses.ts";
import type { Job } from "../job.ts";
import type { Output } from "../output.ts";
import { mostPasses } from "../report.ts";
import { type Share, shuffle } from "../shuffle.ts";
import { bytesIn, canReadTwice, GiveUp, type Source } from "../source.ts";
import type { Desk } from "../stage.ts";
import { printKeys } from "./sort.ts";

/** The addresses of one partition share their first number. */
const BITMAP_BITS = 2 ** 24;
/** A key's count is never less than one. */
const MARKED = 0;

export async function intersect(job: Job, a: Source, b: Source, output: Output): Promise<void> {
  const [small, large] = bytesIn(a) <= bytesIn(b) ? [a, b] : [b, a];
  const runs =
    (await job.step("in memory", () => inMemory(job, small, large))) ??
    (await inPartitions(job, small, large));
  await printKeys(job, runs, output, true);
}

/** Returns null if the smaller does not fit. */
async function inMemory(job: Job, small: Source, large: Source): Promise<SortedRun[] | null> {
  const [forTable, forSorting] = cut(job.memory, 0.7 * job.memory.length);
  if (bytesIn(small) > forTable.length / 2 || !canReadTwice(small)) return null;
  const table = new KeyTable(forTable);
  const fits = await job.read(small, (view, start, end) => {
    if (!table.add(view, start, end, hashBytes(view, start, end, job.seed), 1)) throw new GiveUp();
  });
  if (!fits) return null;
  await job.scan(large, markKeys, table.shape, forTable.length);
  job.report.pass("load the smaller input into a table, and mark the keys that the other has");

  const sorter = new Sorter({ disk: job.disk, memory: forSorting });
  for (const entry of table)
    if (table.countOf(entry) === MARKED) sorter.addSpan(table.view, entry + VALUE_BYTES, table.endOf(entry));
  return sorter.finish();
}

/** The threads share the table. They need no lock, as all that any of them writes is the same mark. */
export function markKeys({ shared, seed }: Desk, shape: TableShape) {
  const table = new KeyTable(shared, shape);
  function visit(view: DataView, start: number, end: number) {
    const entry = table.find(view, start, end, hashBytes(view, start, end, seed));
    if (entry !== 0 && table.countOf(entry) !== MARKED) table.view.setFloat64(entry, MARKED);
  }
  return { visit, finish: () => null };
}

async function inPartitions(job: Job, small: Source, large: Source): Promise<SortedRun[]> {
  const left = await shuffle(job, "the smaller input", small, { addresses: "range" });
  const right = await shuffle(job, "the larger input", large, {
    addresses: "range",
    partitions: left.text.length,
  });
  const pairs = [
    ...left.text.map((runs, i) => ({ runs, probes: right.text[i] ?? [] })),
    ...left.addresses.map((runs, i) => ({ runs, probes: right.addresses[i] ?? [], ofAddresses: true })),
  ];
  const results = await job.reduce(
    commonKeys,
    pairs.filter(({ runs, probes }) => runs.length > 0 && probes.length > 0),
  );
  job.report.pass(
    "join each pair of partitions, text in a table and addresses in a bitmap",
    mostPasses(results),
  );
  return results.flatMap(({ common }) => common);
}

export function commonKeys({ disk, memory, seed }: Desk, pair: Share) {
  const [forSorting, forJoining] = cut(memory, memory.length / 4);
  const sorter = new Sorter({ disk, memory: forSorting }, { unique: true });
  const passes = pair.ofAddresses
    ? commonAddresses({ disk, memory: forJoining }, pair, sorter)
    : reduce({ disk, memory: forJoining }, pair, seed, {
        onMatch: ({ view, start, end }) => sorter.addSpan(view, start + VALUE_BYTES, end),
      });
  return { common: sorter.finish(), passes };
}

/** A bitmap of every address would take 512 MiB, and that of a partition takes 2. With less, it is done in slices. */
function commonAddresses(
  { disk, memory }: Workspace,
  { runs, probes = [] }: Partition,
  sorter: Sorter,
): number {
  const [buffer, room] = cut(memory, memory.length / 16);
  const bitmap = new Bitmap(room.subarray(0, BITMAP_BITS / 8));
  const text = new DataView(new ArrayBuffer(16));
  for (let base = 0; base < BITMAP_BITS; base += bitmap.bits) {
    bitmap.clear();
    for (const reader = new RunReader(disk, runs, buffer); reader.take(4); ) {
      const bit = (reader.view.getInt32(reader.start) & (BITMAP_BITS - 1)) - base;
      if (bit >= 0 && bit < bitmap.bits) bitmap.add(bit);
    }
    for (const reader = new RunReader(disk, probes, buffer); reader.take(4); ) {
      const address = reader.view.getInt32(reader.start);
      const bit = (address & (BITMAP_BITS - 1)) - base;
      if (!bitmap.has(bit)) continue;
      bitmap.delete(bit);
      sorter.addSpan(text, 0, writeAddress(address, text, 0));
    }
  }
  return Math.ceil(BITMAP_BITS / bitmap.bits);
}
