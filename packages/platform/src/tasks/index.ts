// Heavy work in a process of its own, where it cannot stall requests: it yields the processor to them, all its memory
// goes back when it ends, and running out ends only the task. A task is a file `src/NAME.task.ts` of a service, with a
// name that no other service uses, because the bundle gives each one a file.
import { fork } from "node:child_process";
import { once } from "node:events";
import { constants, getPriority, setPriority } from "node:os";
import { text } from "node:stream/consumers";
import { Worker, type WorkerOptions } from "node:worker_threads";
import { z } from "zod";
import { rootCause } from "../flow/log.ts";

const outcome = z.object({ result: z.unknown().optional(), failure: z.string().optional() });

const loaderFor = (script: URL) =>
  script.pathname.endsWith(".ts") ? ["--import", new URL("loader.mjs", import.meta.url).href] : [];

/**
 * Write `script` as `new URL("NAME.task.ts", import.meta.url)`, which is what the bundler looks for. The input and the
 * result travel as JSON, and never through the command line. `signal` kills the task.
 */
export async function runTask(script: URL, input: object, signal?: AbortSignal): Promise<unknown> {
  const child = fork(script, {
    execArgv: loaderFor(script),
    stdio: ["ignore", "ignore", "pipe", "ipc"],
    signal,
  });
  let answer: unknown;
  child.on("message", (message) => (answer = message)).send(input, () => {});
  const [[code, killedBy], stderr] = await Promise.all([
    once(child, "close"),
    child.stderr && text(child.stderr),
  ]);
  if (!answer) throw new Error(`The task ended with ${killedBy ?? code}: ${stderr?.slice(0, 2000)}`);
  const { result, failure } = outcome.parse(answer);
  if (failure) throw new Error(`The task failed: ${failure}`);
  return result;
}

/** For work that must share memory. `script` is named and written as for `runTask`, and speaks to its parent itself. */
export const startThread = (script: URL, options: WorkerOptions) =>
  new Worker(script, { ...options, execArgv: loaderFor(script) });

/** All that a task's file does. The task ends when its parent does. */
export async function serveTask<Input>(schema: z.ZodType<Input>, work: (input: Input) => Promise<unknown>) {
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  process.on("disconnect", () => process.exit(1));
  const [input] = await once(process, "message");
  const answer = await work(schema.parse(input)).then(
    (result) => ({ result }),
    (error) => ({ failure: JSON.stringify(rootCause(error)) }),
  );
  process.send?.(answer, () => process.exit(0));
}
