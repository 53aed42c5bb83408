// The two tasks of a worker, which are the stages that one machine would run. A task publishes all its output before it
// counts as done, and keeps nothing for the next, so a worker can be killed at any moment.
import { fewEnough, MemoryDisk, Merge, RunReader, RunWriter } from "@casebook/external";
import type { EventLog } from "@casebook/platform/events";
import { Fixable } from "@casebook/platform/flow";
import type { Job } from "../job.ts";
import { MB } from "../plan.ts";
import { partitionKeys } from "../shuffle.ts";
import { pickWinners } from "../tools/top.ts";
import {
  decode,
  drain,
  type Opened,
  Pieces,
  piece,
  REDUCERS,
  RESULTS,
  send,
  shuffleTopic,
} from "./protocol.ts";

/** Room for the longest key. A fixed size, since the pieces must be cut the same by every worker. */
export const PIECE_BYTES = 256 * 1024;
const MAP_BYTES = 2 * MB;

export async function mapSplit(
  log: EventLog,
  { of, seed }: Opened,
  split: number,
  keys: string,
): Promise<void> {
  const disk = new MemoryDisk();
  const bytes = Buffer.from(keys, "base64");
  const input = { file: disk.create(), bytes: bytes.length };
  disk.append(input.file, bytes);
  const desk = { disk, seed, memory: new Uint8Array(MAP_BYTES), shared: new Uint8Array(), block: split };
  const { visit, finish } = partitionKeys(desk, { of, partitions: REDUCERS });
  for (const key = new RunReader(disk, [input], new Uint8Array(bytes.length)); key.next(); )
    visit(key.view, key.start, key.end);

  const { text } = finish();
  const outputs = text.map((runs) => drain(disk, runs));
  await Promise.all(
    outputs.map(async (pieces, reducer) => {
      for (const [number, bytes] of pieces.entries())
        await send(log, shuffleTopic(reducer), split, { from: split, number, bytes });
    }),
  );
  const shuffled = text.flat().reduce((sum, run) => sum + run.bytes, 0);
  await send(log, RESULTS, split, {
    mapped: split,
    pieces: outputs.map(({ length }) => length),
    bytes: shuffled,
  });
}

export async function reduceShare(
  log: EventLog,
  job: Job,
  { k }: Opened,
  reducer: number,
  expected: number,
): Promise<void> {
  const { disk } = job;
  const run = { file: disk.create(), bytes: 0 };
  const pieces = new Pieces();
  await log.backlog(shuffleTopic(reducer), "reducers", async (records) => {
    for (const record of records) pieces.addTo(disk, run, decode(piece, record));
  });
  if (pieces.count !== expected)
    throw new Fixable(`Kafka has ${pieces.count} of ${expected} pieces of the shuffle.`);
  const [result] = await job.reduce(pickWinners, run.bytes > 0 ? [{ runs: [run], k }] : []);

  const winners = new Merge(job, fewEnough(job, result?.winners ?? []));
  const outbox = new MemoryDisk();
  const writer = new RunWriter(outbox, new Uint8Array(PIECE_BYTES));
  let number = 0;
  async function publish() {
    for (const bytes of drain(outbox))
      await send(log, RESULTS, reducer, { from: reducer, number: number++, bytes });
  }
  for (let left = k; left > 0 && winners.next(); left--) {
    writer.add(winners.view, winners.start, winners.end);
    await publish();
  }
  writer.finish();
  await publish();
  await send(log, RESULTS, reducer, { reduced: reducer });
}
