// Runs a tool on a sample, as the command would, and checks that every arm gets the same answer.
import assert from "node:assert/strict";
import { createHash, randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Setup } from "@casebook/platform/lab";
import { findInput } from "../src/input.ts";
import type { Job } from "../src/job.ts";
import type { Output } from "../src/output.ts";
import { MB, planFor } from "../src/plan.ts";
import { Report } from "../src/report.ts";
import { runJob, withOutput } from "../src/run.ts";
import { generate, type Sample } from "../src/samples.ts";
import type { Source } from "../src/source.ts";

type Tool = (job: Job, source: Source, output: Output) => Promise<void>;

export async function labSample({ scratch }: Setup, sample: Sample) {
  const tmp = scratch.directory;
  const [file, answer] = [join(tmp, randomUUID()), join(tmp, "answer")];
  await withOutput(file, MB, (output) => generate(sample, output));
  const input = await findInput(file);
  const answers = new Map<string, string>();

  async function run(question: string, budgetBytes: number, tool: Tool) {
    const [plan, report] = [planFor(budgetBytes, input.bytes), new Report(() => {})];
    const source = {
      inputs: [input],
      format: { skip: 0, keepsEmpty: false, maxLineBytes: plan.maxLineBytes },
    };
    const beganMs = performance.now();
    let [seconds, spilledMb] = [0, 0];
    await withOutput(answer, plan.maxLineBytes, (output, defer) =>
      runJob({ plan, report, tmp }, defer, async (job) => {
        await tool(job, source, output);
        [seconds, spilledMb] = [(performance.now() - beganMs) / 1000, job.bytesSpilled / 1e6];
      }),
    );
    const hash = createHash("sha256");
    await pipeline(createReadStream(answer), hash);
    const digest = hash.digest("hex");
    assert.equal(digest, answers.get(question) ?? digest, `The answers to ${question} differ`);
    answers.set(question, digest);
    return { seconds, spilledMb, passes: report.passes };
  }
  return { run, megabytes: Math.round(input.bytes / 1e6) };
}
