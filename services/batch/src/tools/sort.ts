// Each thread sorts its share into runs, which are then merged. One merge would leave every other core idle, so the keys
// are first parted into ranges, at a sample's quantiles. Each range is merged by a thread of its own.
import { compare, cut, fewEnough, gather, type SortedRun, Sorter, viewOf } from "@casebook/external";
import type { Job } from "../job.ts";
import type { Output } from "../output.ts";
import { canReadTwice, GiveUp, type Source } from "../source.ts";
import type { Desk } from "../stage.ts";

/** A longer run falls out of the processor's cache, and costs more to sort than it saves in the merge. */
const RUN_BYTES = 8 * 2 ** 20;
/** Each has a sorter in every thread, which must hold the longest line. */
const MAX_RANGES = 4;
const SAMPLE = { keys: 2000, bytes: 100 };

export async function sort(job: Job, source: Source, output: Output, unique: boolean): Promise<void> {
  const [first = [], ...others] = await job.step("runs", async () =>
    gather(await job.scan(source, sortKeys, { unique, bounds: await sampleBounds(job, source) })),
  );
  job.report.pass(`sort the input into runs, ${[first, ...others].flat().length} in all`);

  // The first range goes straight to the output, and the others wait for it on the disk.
  const [own] = cut(job.memory, others.length > 0 ? job.memory.length / 2 : job.memory.length);
  const ranges = others.map((runs) => ({ runs, unique }));
  const [merged, passes] = await Promise.all([
    job.each(mergeRange, ranges, own.length),
    printKeys(job, first, output, unique, own),
  ]);
  for (const runs of merged) await printKeys(job, runs, output, false);
  job.report.pass("merge the runs", Math.max(passes, ...merged.flat().map(({ level }) => level - 1)));
  if (merged.length > 0) job.report.pass("copy out the ranges that other threads have merged");
}

/** Where one range ends and the next begins. A poor sample costs only time. */
async function sampleBounds(job: Job, source: Source): Promise<string[]> {
  const ranges = Math.min(job.plan.threads, MAX_RANGES);
  if (ranges === 1 || !canReadTwice(source)) return [];
  const sample: string[] = [];
  await job.read(source, (view, start, end) => {
    const key = Buffer.from(view.buffer, view.byteOffset + start, Math.min(end - start, SAMPLE.bytes));
    if (sample.push(key.toString("latin1")) === SAMPLE.keys) throw new GiveUp();
  });
  sample.sort();
  return Array.from(
    { length: ranges - 1 },
    (_, i) => sample[Math.floor(((i + 1) * sample.length) / ranges)] ?? "",
  );
}

export function sortKeys({ disk, memory }: Desk, { unique, bounds }: { unique: boolean; bounds: string[] }) {
  const ends = bounds.map((bound) => viewOf(Buffer.from(bound, "latin1")));
  const share = cut(memory, memory.length / (bounds.length + 1))[0].length;
  const sorters = Array.from(
    { length: bounds.length + 1 },
    (_, i) => new Sorter({ disk, memory: memory.subarray(i * share, (i + 1) * share) }, { unique }),
  );
  const lengths = ends.map(({ byteLength }) => byteLength);
  function visit(view: DataView, start: number, end: number) {
    let range = 0;
    for (let i = 0; i < ends.length; i++)
      range += compare(ends[i] ?? view, 0, lengths[i] ?? 0, view, start, end) >>> 31;
    sorters[range]?.addSpan(view, start, end);
  }
  function betweenBlocks() {
    for (const sorter of sorters) sorter.spillIfOver(RUN_BYTES);
  }
  return { visit, betweenBlocks, finish: () => sorters.map((sorter) => sorter.finish()) };
}

export function mergeRange(
  desk: Desk,
  { runs, unique }: { runs: SortedRun[]; unique: boolean },
): SortedRun[] {
  return fewEnough(desk, runs, { unique, most: 1 });
}

export const printKeys = (
  job: Job,
  runs: SortedRun[],
  output: Output,
  unique: boolean,
  memory = job.memory,
) => job.print(runs, output, ({ view, start, end }) => output.line(view, start, end), { unique, memory });
