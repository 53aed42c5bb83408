// `casebook batch worker`. It hears of jobs from one topic, and for each joins the consumer group that shares its tasks.
// Kafka hands the tasks of a worker that has died to the others.
import { randomUUID } from "node:crypto";
import type { EventLog } from "@casebook/platform/events";
import { type Defer, Fixable, Teardown } from "@casebook/platform/flow";
import { planFor } from "../plan.ts";
import { Report } from "../report.ts";
import { runJob, tidily } from "../run.ts";
import {
  BOARD,
  decode,
  dropTopics,
  JOBS,
  MAX_JOB_MS,
  namespaceOf,
  notice,
  type Opened,
  type OpenLog,
  RESULTS,
  send,
  TASKS,
  task,
} from "./protocol.ts";
import { mapSplit, reduceShare } from "./tasks.ts";

interface Options {
  memory: number;
  tmp?: string;
  open: OpenLog;
  say(message: string): void;
}

export const serve = (options: Options) =>
  tidily(async (defer) => {
    await startWorker(options, defer);
    options.say("Waiting for jobs");
    await new Promise(() => {});
  });

export async function startWorker({ memory, tmp, open, say }: Options, defer: Defer): Promise<void> {
  const jobs = new Map<string, { opened: Opened; leave?: () => Promise<void> }>();
  let reducing: Promise<unknown> = Promise.resolve();

  function reduce(log: EventLog, opened: Opened, reducer: number, pieces: number) {
    // A second thread does the counting, where there is room for one, so that this one goes on answering Kafka.
    const running = { plan: planFor(memory, Number.POSITIVE_INFINITY, 2), report: new Report(say), tmp };
    const work = () =>
      Teardown.after((defer) =>
        runJob(running, defer, (job) => reduceShare(log, job, opened, reducer, pieces)),
      );
    // One at a time, as each takes the whole budget.
    reducing = reducing.then(work, work);
    return reducing;
  }

  async function join(id: string, opened: Opened) {
    const log = await open(namespaceOf(id));
    const tasks = log.subscribe(TASKS, "workers", async (records) => {
      for (const next of records.map((record) => decode(task, record))) {
        try {
          if ("split" in next) await mapSplit(log, opened, next.split, next.keys);
          else await reduce(log, opened, next.reducer, next.pieces);
        } catch (error) {
          // An outage passes, and the task comes again. A bad line or a full disk would only fail again.
          if (!(error instanceof Fixable)) throw error;
          await send(log, RESULTS, "failure", { failure: error.message });
        }
      }
    });
    say(`Working on job ${id}`);
    return () => tasks.stop().finally(() => log.close());
  }

  const board = await open(BOARD);
  defer(() => board.close());
  defer(() => Promise.all([...jobs.values()].map(({ leave }) => leave?.())));
  const listener = board.subscribe(JOBS, `worker-${randomUUID()}`, async (records) => {
    for (const record of records) {
      const { open: opened } = decode(notice, record);
      const known = jobs.get(record.key);
      if (opened && !known) jobs.set(record.key, { opened });
      if (opened) continue;
      // A late task of this worker's may have made a topic again.
      if (known?.leave) await known.leave().then(() => dropTopics(open, record.key));
      jobs.delete(record.key);
    }
    for (const [id, job] of jobs) {
      job.leave ??= await join(id, job.opened);
      if (Date.now() - job.opened.atMs > MAX_JOB_MS) await send(board, JOBS, id, {});
    }
  });
  defer(() => listener.stop());
}
