// A job from start to end. However it ends, short of kill -9, it leaves no thread, no temporary file and no part of an
// output, unless it was asked to keep what can be resumed.
import { tmpdir } from "node:os";

import { type Defer, Fixable, Teardown } from "@casebook/platform/flow";
import { codeOf, explained, pathOf } from "./files.ts";
import { Job } from "./job.ts";
import { Journal } from "./journal.ts";
import { Output } from "./output.ts";
import type { Plan } from "./plan.ts";
import { mebibytes, type Report } from "./report.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface Running {
  plan: Plan;
  report: Report;
  /** Everything that the answer depends on. A job without it, such as one that reads a pipe, cannot be resumed. */
  identity?: unknown;
  resume?: boolean;
  tmp?: string;
}

/** Undoes what `work` deferred when it ends, or when a signal comes, which then ends the process as it would have. */
export async function tidily<T>(work: (defer: Defer) => Promise<T>): Promise<T> {
  const teardown = new Teardown();
  const onSignal = (signal: NodeJS.Signals) =>
    void teardown.run().finally(() => {
      stopListening();
      process.kill(process.pid, signal);
    });
  const stopListening = () => SIGNALS.forEach((signal) => void process.off(signal, onSignal));
  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    return await work(teardown.defer);
  } finally {
    await teardown.run().finally(stopListening);
  }
}

/** A reader that has had enough, such as `head`, is no failure. */
export const withOutput = (
  file: string | undefined,
  maxLineBytes: number,
  work: (output: Output, defer: Defer) => Promise<void>,
) =>
  tidily(async (defer) => {
    const output = new Output(file, maxLineBytes);
    defer(() => output.close());
    try {
      await work(output, defer);
      await output.commit();
    } catch (error) {
      if (!(error instanceof Fixable && codeOf(error.cause) === "EPIPE")) throw error;
    }
  });

export async function runJob<T>(running: Running, defer: Defer, work: (job: Job) => Promise<T>): Promise<T> {
  const { plan, report, identity, resume = false } = running;
  const tmp = pathOf(running.tmp ?? tmpdir());
  if (resume && !identity) throw new Fixable("A pipe cannot be read again: drop --resume, or name a file.");
  const idleBytes = process.memoryUsage.rss();
  let isDone = false;
  try {
    const journal = plan.isInMemory ? undefined : new Journal(tmp, identity, resume);
    defer(() => journal?.close(resume && !isDone) && report.warn("Kept what is finished, for --resume."));
    const job = new Job(plan, report, defer, journal);

    if (journal?.finishedBefore) report.warn(`Resuming after ${journal.finishedBefore} finished steps.`);
    const threads = plan.threads > 1 ? `${plan.threads} threads share` : "one thread has";
    const spilling = journal ? `spilling to ${journal.directory}` : "and no disk";
    report.explain(() => `Plan: ${threads} ${mebibytes(plan.memoryBytes)}, ${spilling}`);
    const result = await work(job);
    isDone = true;
    report.explain(() => {
      // The block is never given back, so this is close to the peak.
      const used = Math.max(0, process.memoryUsage.rss() - idleBytes);
      return `Passes: ${report.passes}. Spilled: ${job.bytesSpilled} bytes. Memory above idle: ${mebibytes(used)}.`;
    });
    return result;
  } catch (error) {
    throw explained(
      `keep temporary files in ${tmp}`,
      error,
      " Make room, or name another directory with --tmp.",
    );
  }
}
