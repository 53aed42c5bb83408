// `--cluster`: the input goes to Kafka in splits, workers map them into a topic for each reducer, and once every split
// is mapped they reduce those topics. This process only hands out tasks, counts answers, and merges the winners.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { MemoryDisk, RunWriter, VALUE_BYTES } from "@casebook/external";
import type { EventLog } from "@casebook/platform/events";
import { Fixable } from "@casebook/platform/flow";
import retry from "p-retry";
import type { Job } from "../job.ts";
import type { Output } from "../output.ts";
import { SHORT_LINE_BYTES } from "../plan.ts";
import type { Source } from "../source.ts";
import { printWinners } from "../tools/top.ts";
import { requireUtf8 } from "../words.ts";
import {
  BOARD,
  decode,
  drain,
  dropTopics,
  JOBS,
  MAX_JOB_MS,
  namespaceOf,
  type OpenLog,
  Pieces,
  type Question,
  REDUCERS,
  RESULTS,
  result,
  send,
  TASKS,
} from "./protocol.ts";
import { PIECE_BYTES } from "./tasks.ts";

const FIRST_ANSWER_MS = 60_000;
const OUTAGE_MS = 60_000;

export async function submit(job: Job, source: Source, output: Output, question: Question, open: OpenLog) {
  const log = await announce(job, question, open);
  const winners = Array.from({ length: REDUCERS }, () => ({
    file: job.disk.create(),
    bytes: 0,
    longest: VALUE_BYTES + SHORT_LINE_BYTES,
    level: 1,
  }));
  const [mapped, reduced, received] = [new Set<number>(), new Set<number>(), new Pieces()];
  const pieces = winners.map(() => 0);
  let shuffledBytes = 0;
  let failure: unknown;

  const results = log.subscribe(RESULTS, "submitter", async (records) => {
    try {
      for (const answer of records.map((record) => decode(result, record))) {
        if ("failure" in answer) throw new Fixable(`A worker has failed. ${answer.failure}`);
        if ("reduced" in answer) reduced.add(answer.reduced);
        else if ("from" in answer)
          for (const run of winners.slice(answer.from, answer.from + 1))
            received.addTo(job.disk, run, answer);
        else if (!mapped.has(answer.mapped)) {
          mapped.add(answer.mapped);
          shuffledBytes += answer.bytes;
          for (const [reducer, count] of answer.pieces.entries())
            pieces[reducer] = (pieces[reducer] ?? 0) + count;
        }
      }
    } catch (error) {
      failure = error;
    }
  });
  job.defer(() => results.stop());

  async function awaitAll(done: Set<number>, count: number, what: string) {
    for (const beganMs = performance.now(); done.size < count; await sleep(20)) {
      if (failure) throw failure;
      const waitedMs = performance.now() - beganMs;
      if (waitedMs > (mapped.size + reduced.size === 0 ? FIRST_ANSWER_MS : MAX_JOB_MS))
        throw new Fixable('No worker answers: start one with "casebook batch worker".');
      job.report.progress(() => `Workers have finished ${done.size} of ${count} ${what}`);
    }
    if (failure) throw failure;
  }

  const splits = await sendSplits(job, source, question, log);
  await awaitAll(mapped, splits, "splits");
  job.report.pass(
    `workers map and combine ${splits} splits, and shuffle ${shuffledBytes} bytes through Kafka`,
  );
  for (const [reducer, count] of pieces.entries())
    await sendSurely(log, TASKS, reducer, { reducer, pieces: count });
  await awaitAll(reduced, REDUCERS, "partitions");
  job.report.pass(`workers count ${REDUCERS} partitions, and keep the first ${question.k} of each`);
  await printWinners(
    job,
    winners.filter(({ bytes }) => bytes > 0),
    output,
    question.k,
  );
}

async function announce({ seed, report, defer }: Job, question: Question, open: OpenLog): Promise<EventLog> {
  const id = randomBytes(8).toString("hex");
  const board = await open(BOARD);
  defer(() => board.close());
  await sendSurely(board, JOBS, id, { open: { ...question, seed, atMs: Date.now() } });
  defer(() =>
    send(board, JOBS, id, {})
      .then(() => dropTopics(open, id))
      .catch(() => report.warn(`The topics of job ${id} are left for the workers to remove.`)),
  );
  const log = await open(namespaceOf(id));
  defer(() => log.close());
  return log;
}

/** Only keys are sent, and only once they are known to be good, so that a bad line is reported here with its number. */
async function sendSplits(job: Job, source: Source, { of }: Question, log: EventLog): Promise<number> {
  const outbox = new MemoryDisk();
  const writer = new RunWriter(outbox, new Uint8Array(PIECE_BYTES));
  let splits = 0;
  const publish = () =>
    Promise.all(drain(outbox).map((keys) => sendSurely(log, TASKS, splits, { split: splits++, keys })));
  function visit(view: DataView, start: number, end: number) {
    if (of === "words") requireUtf8(view, start, end);
    writer.add(view, start, end);
  }
  await job.read(source, visit, publish);
  writer.finish();
  await publish();
  return splits;
}

/** A message that may have arrived is simply sent again. */
const sendSurely = (...message: Parameters<typeof send>) =>
  retry(() => send(...message), {
    retries: Number.POSITIVE_INFINITY,
    minTimeout: 200,
    maxTimeout: 2000,
    maxRetryTime: OUTAGE_MS,
  });
