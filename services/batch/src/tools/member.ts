// The queries that are in a set, in the order that they were asked. A set of dense integers becomes a bitmap. Any other
// becomes Bloom filters, which turn most other queries away at once; those that pass are checked against the set itself.
import {
  Bitmap,
  cut,
  gather,
  type Partition,
  Partitions,
  partitionOf,
  type Run,
  RunReader,
  reduce,
  type SortedRun,
  Sorter,
  VALUE_BYTES,
  wordsOf,
} from "@casebook/external";
import { hashBytes } from "@casebook/hashing";
import { BloomFilter } from "@casebook/sketches";
import type { Job } from "../job.ts";
import { BadLine } from "../lines.ts";
import { parsed, parseInteger } from "../numbers.ts";
import type { Output } from "../output.ts";
import { mostPasses } from "../report.ts";
import { shuffle } from "../shuffle.ts";
import { canReadTwice, GiveUp, type Source } from "../source.ts";
import type { Desk } from "../stage.ts";

/** Past this, a bitmap is larger than a table of the same keys. */
const MAX_BITS_PER_INTEGER = 256;
/** About one in a hundred of the other queries gets through. */
const FILTER_BITS_PER_KEY = 10;

export async function member(job: Job, set: Source, queries: Source, output: Output): Promise<void> {
  const runs =
    (await job.step("bitmap", () => byBitmap(job, set, queries))) ?? (await byFilters(job, set, queries));
  await job.print(runs, output, ({ view, start, end }) => output.line(view, start + VALUE_BYTES, end));
}

/** Writes where a query was in the input just before it, so that sorting puts the answers back in order. */
function numbered(desk: Desk, view: DataView, start: number): number {
  view.setInt32(start - VALUE_BYTES, desk.block);
  view.setInt32(start - 4, start);
  return start - VALUE_BYTES;
}

/** Returns null unless the set is of dense integers. */
async function byBitmap(job: Job, set: Source, queries: Source): Promise<SortedRun[] | null> {
  if (!canReadTwice(set)) return null;
  const seen = { least: Number.POSITIVE_INFINITY, most: Number.NEGATIVE_INFINITY, count: 0 };
  const maxBits = Math.min(2 ** 32, 8 * 0.7 * job.memory.length);
  const areIntegers = await job.read(set, (view, start, end) => {
    if (!parseInteger(view, start, end)) throw new GiveUp();
    seen.least = Math.min(seen.least, parsed[0] ?? 0);
    seen.most = Math.max(seen.most, parsed[0] ?? 0);
    seen.count++;
    if (seen.most - seen.least >= maxBits) throw new GiveUp();
  });
  const { least, most, count } = seen;
  if (!areIntegers || count === 0 || most - least > MAX_BITS_PER_INTEGER * count) return null;
  job.report.pass(`find that the set is of integers from ${least} to ${most}`);

  const [bytes] = cut(job.memory, (most - least) / 8 + 8);
  const bitmap = new Bitmap(bytes.fill(0));
  await job.read(set, (view, start, end) => {
    const bit = parseInteger(view, start, end) ? (parsed[0] ?? 0) - least : -1;
    if (bit < 0 || bit >= bitmap.bits) throw new BadLine("has changed while it was being read");
    bitmap.add(bit);
  });
  const runs = await job.scan(queries, probeBitmap, { least }, bytes.length);
  job.report.pass(`put them in a bitmap of ${bytes.length} bytes, and look up the queries`);
  return runs.flat();
}

export function probeBitmap(desk: Desk, { least }: { least: number }) {
  const bitmap = new Bitmap(desk.shared);
  const sorter = new Sorter(desk);
  function visit(view: DataView, start: number, end: number) {
    if (parseInteger(view, start, end) && bitmap.has((parsed[0] ?? 0) - least))
      sorter.addSpan(view, numbered(desk, view, start), end);
  }
  return { visit, finish: () => sorter.finish() };
}

/** Each partition has a filter of its own, so that threads can fill them side by side. */
interface Filters {
  count: number;
  keysEach: number;
}

async function byFilters(job: Job, set: Source, queries: Source): Promise<SortedRun[]> {
  const { text, entries } = await shuffle(job, "the set", set, {});
  const filters = { count: text.length, keysEach: Math.ceil((entries + 1) / text.length) };
  const wordsEach = Math.min(
    (filters.keysEach * FILTER_BITS_PER_KEY) / 32,
    job.memory.length / 8 / filters.count,
    2 ** 25,
  );
  const sharedBytes = 8 * Math.ceil(wordsEach / 2) * filters.count;

  const maybes = await job.step("the queries", async () => {
    await job.each(
      fillFilter,
      text.map((runs, index) => ({ ...filters, runs, index })),
      sharedBytes,
    );
    return gather(await job.scan(queries, probeFilters, filters, sharedBytes));
  });
  job.report.pass(`fill Bloom filters of ${sharedBytes} bytes, and split the queries that they let through`);
  const pairs = text.map((runs, i) => ({ runs, probes: maybes[i] ?? [] }));
  const results = await job.reduce(
    confirmMembers,
    pairs.filter(({ probes }) => probes.length > 0),
  );
  job.report.pass("check those against the set's partitions", mostPasses(results));
  return results.flatMap(({ members }) => members);
}

function filterAt(shared: Uint8Array, { count, keysEach }: Filters, index: number): BloomFilter {
  const bytes = shared.length / count;
  return new BloomFilter(keysEach, wordsOf(shared.subarray(index * bytes, (index + 1) * bytes)));
}

export function fillFilter(
  { disk, memory, shared, seed }: Desk,
  filters: Filters & { runs: Run[]; index: number },
) {
  const bytes = shared.length / filters.count;
  shared.fill(0, filters.index * bytes, (filters.index + 1) * bytes);
  const filter = filterAt(shared, filters, filters.index);
  for (const entry = new RunReader(disk, filters.runs, cut(memory, memory.length / 8)[0]); entry.next(); ) {
    const { view, start, end } = entry;
    filter.addHashes(
      hashBytes(view, start + VALUE_BYTES, end, ~seed),
      hashBytes(view, start + VALUE_BYTES, end, seed),
    );
  }
  return null;
}

export function probeFilters(desk: Desk, all: Filters) {
  const { shared, seed } = desk;
  const filters = Array.from({ length: all.count }, (_, index) => filterAt(shared, all, index));
  const maybes = new Partitions(desk, all.count);
  function visit(view: DataView, start: number, end: number) {
    const hash = hashBytes(view, start, end, seed);
    if (filters[partitionOf(hash, all.count)]?.mightContainHashes(hashBytes(view, start, end, ~seed), hash))
      maybes.add(hash, view, numbered(desk, view, start), end);
  }
  return { visit, finish: () => maybes.finish() };
}

export function confirmMembers({ disk, memory, seed }: Desk, pair: Partition) {
  const [forSorting, forJoining] = cut(memory, memory.length / 4);
  const sorter = new Sorter({ disk, memory: forSorting });
  const passes = reduce({ disk, memory: forJoining }, pair, seed, {
    onMatch: ({ view, start, end }) => sorter.addSpan(view, start, end),
  });
  return { members: sorter.finish(), passes };
}
