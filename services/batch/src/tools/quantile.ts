// The exact quantile, by nearest rank: of n numbers in order, that at place ⌈q · n⌉, or the first. So the answer is always
// one of the numbers, and the median of an even count is the lower of the middle two.
import {
  cut,
  type Run,
  RunReader,
  RunWriter,
  type Selected,
  Sorter,
  selectRank,
  viewOf,
  writeNumber,
} from "@casebook/external";
import { Fixable } from "@casebook/platform/flow/fixable";
import type { Job } from "../job.ts";
import { BadLine } from "../lines.ts";
import { type Decimal, isDecimal, parseDecimal, parsed, parseShort, plainly, sortKey } from "../numbers.ts";
import type { Output } from "../output.ts";
import type { Source } from "../source.ts";
import type { Desk } from "../stage.ts";

const DOUBLE_BYTES = 8;
const SHOWN_CHARACTERS = 40;

export async function quantile(
  job: Job,
  source: Source,
  output: Output,
  quantiles: Decimal[],
): Promise<void> {
  const results = await job.step("numbers", () => job.scan(source, parseNumbers, {}));
  const [doubles, spelled] = [
    results.flatMap(({ doubles }) => doubles),
    results.flatMap(({ spelled }) => spelled),
  ];
  const count = doubles.reduce((sum, { bytes }) => sum + bytes / DOUBLE_BYTES, 0);
  if (count === 0) throw new Fixable(`There is no number in ${source.inputs[0]?.name}.`);
  job.report.pass(`parse ${count} numbers`);

  for (const q of quantiles) {
    const rank = rankOf(q, count);
    const selected = selectRank(job, doubles, rank);
    job.report.pass(
      `count them in buckets, and look again at the one that has number ${rank + 1}`,
      selected.passes,
    );
    output.text(`${exactly(job, spelled, selected, rank)}\n`);
    await output.flush();
  }
}

/** From 0. In doubles, 0.07 × 100 is a little over 7. */
function rankOf({ digits, exponent }: Decimal, count: number): number {
  if (!digits) return 0;
  const scale = 10n ** BigInt(digits.length - exponent);
  return Number((BigInt(digits) * BigInt(count) - 1n) / scale);
}

/** Every number is kept as a double. One that its double may not spell is also kept as it was written, after that. */
export function parseNumbers({ disk, memory }: Desk) {
  const [forDoubles, forSpelled] = cut(memory, memory.length / 2);
  const [doubles, spelled] = [new RunWriter(disk, forDoubles), new RunWriter(disk, forSpelled)];
  const record = Buffer.alloc(DOUBLE_BYTES + 256);
  const recordView = viewOf(record);

  function visit(view: DataView, start: number, end: number) {
    if (parseShort(view, start, end)) return writeNumber(doubles, parsed[0] ?? 0);
    const text = textOf(view, start, end).trim();
    if (!text) return;
    const value = Number(text);
    if (!isDecimal(text) || !Number.isFinite(value)) throw notANumber(text);
    writeNumber(doubles, value);
    recordView.setFloat64(0, value);
    spelled.add(recordView, 0, DOUBLE_BYTES + record.write(text, DOUBLE_BYTES));
  }
  return { visit, finish: () => ({ doubles: doubles.finish(), spelled: spelled.finish() }) };
}

const textOf = (view: DataView, start: number, end: number) =>
  Buffer.from(view.buffer, view.byteOffset + start, end - start).toString();

function notANumber(text: string): BadLine {
  // The text must not reach a terminal as control codes.
  const shown = text.slice(0, SHOWN_CHARACTERS).replace(/[\p{Cc}\p{Cf}]/gu, "?");
  const advice = "--skip passes over a header, and --field picks a column";
  return new BadLine(`has "${shown}", which is not a number like 12, -0.5 or 1e6: ${advice}`);
}

/** Sorts, by their digits, the numbers that share the selected double. Those that it spells count as one record. */
function exactly(
  { disk, memory }: Job,
  spelled: Run[],
  { value, below, ties }: Selected,
  rank: number,
): string {
  const [buffer, forSorting] = cut(memory, memory.length / 8);
  const sorter = new Sorter({ disk, memory: forSorting });
  function add(text: string, times: number) {
    const decimal = parseDecimal(text);
    if (decimal) sorter.add(Buffer.from(`${sortKey(decimal)} ${text} ${times}`));
    ties -= times;
  }
  for (const reader = new RunReader(disk, spelled, buffer); reader.next(); )
    if (reader.view.getFloat64(reader.start) === value)
      add(textOf(reader.view, reader.start + DOUBLE_BYTES, reader.end), 1);
  add(String(value), ties);

  for (const record of sorter.sorted()) {
    const [, text = "", times] = Buffer.from(record).toString().split(" ");
    below += Number(times);
    const decimal = below > rank && parseDecimal(text);
    if (decimal) return plainly(decimal);
  }
  throw new Error(`No number has rank ${rank}`);
}
