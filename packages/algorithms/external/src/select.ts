// The number of a given rank, without sorting. One pass counts the numbers into buckets by their first bits, which
// shows the bucket that the rank falls in. The next looks only at that bucket, and keeps it in memory if it fits.
import { cut, type Workspace } from "./disk.ts";
import { BUFFER_BYTES, type Run, RunReader, type RunWriter } from "./runs.ts";
import { copy, matching, viewOf } from "./spans.ts";

const NUMBER_BYTES = 8;
const SIGN = 1 << 31;

function flip(view: DataView, at: number, isNegative: boolean): void {
  view.setInt32(at, view.getInt32(at) ^ (isNegative ? -1 : SIGN));
  if (isNegative) view.setInt32(at + 4, ~view.getInt32(at + 4));
}

/** Writes a double so that the order of the bytes is that of the numbers. -0 is written as 0. */
export function writeNumber(writer: RunWriter, value: number): void {
  const at = writer.reserve(NUMBER_BYTES);
  writer.view.setFloat64(at, value + 0);
  flip(writer.view, at, value < 0);
}

export interface Selected {
  value: number;
  /** How many numbers are less than it, and how many are equal to it. */
  below: number;
  ties: number;
  /** Over the disk. */
  passes: number;
}

/** Ranks start at 0. */
export function selectRank({ disk, memory }: Workspace, runs: Run[], rank: number): Selected {
  const step = memory.length >= 2 ** 20 ? 2 : 1;
  const [forCounts, rest] = cut(memory, 8 * 256 ** step);
  const [buffer, room] = cut(rest, Math.min(BUFFER_BYTES, rest.length / 4));
  const counts = new Float64Array(forCounts.buffer, forCounts.byteOffset, 256 ** step);
  const kept = viewOf(room);
  const found = new DataView(new ArrayBuffer(NUMBER_BYTES));
  let [keptBytes, below, ties, passes] = [0, 0, Number.POSITIVE_INFINITY, 0];

  for (let known = 0; known < NUMBER_BYTES; known += step) {
    counts.fill(0);
    const count = (view: DataView, at: number) => {
      if (matching(view, at, found, 0, known) < known) return false;
      const bucket = step === 2 ? view.getUint16(at + known) : view.getUint8(at + known);
      counts[bucket] = (counts[bucket] ?? 0) + 1;
      return true;
    };
    if (keptBytes > 0) for (let at = 0; at < keptBytes; at += NUMBER_BYTES) count(kept, at);
    else {
      const fits = ties * NUMBER_BYTES <= room.length;
      for (const reader = new RunReader(disk, runs, buffer); reader.take(NUMBER_BYTES); ) {
        if (!count(reader.view, reader.start) || !fits) continue;
        copy(reader.view, reader.start, reader.end, kept, keptBytes);
        keptBytes += NUMBER_BYTES;
      }
      passes++;
    }

    let bucket = 0;
    while (bucket < counts.length && below + (counts[bucket] ?? 0) <= rank) below += counts[bucket++] ?? 0;
    if (bucket === counts.length) throw new RangeError(`There is no number of rank ${rank}`);
    ties = counts[bucket] ?? 0;
    if (step === 2) found.setUint16(known, bucket);
    else found.setUint8(known, bucket);
  }
  flip(found, 0, found.getInt32(0) >= 0);
  return { value: found.getFloat64(0), below, ties, passes };
}
