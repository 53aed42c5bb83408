// Runs whole commands on sample files, with their output in a file, and watches their memory. It needs Linux's /proc.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { closeSync, createReadStream, existsSync, openSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { ROOT } from "@casebook/infra/studies";
import type { Setup } from "@casebook/platform/lab";

export const CAP_MIB = 256;
const SAMPLE_MS = 10;
const BATCH = [process.execPath, fileURLToPath(new URL("infra/bin/casebook.mjs", ROOT)), "batch"];

function peakMib(pid: number | undefined): number {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

export async function batchRig({ scratch: { directory } }: Setup) {
  const answer = join(directory, "answer");
  const env = { ...process.env, LC_ALL: "C", TMPDIR: directory };

  async function run([program = "", ...args]: string[]) {
    rmSync(answer, { force: true });
    const output = openSync(answer, "w");
    const beganMs = performance.now();
    const child = spawn(program, args, { env, stdio: ["ignore", output, "inherit"] });
    let peak = 0;
    const watcher = setInterval(() => (peak = Math.max(peak, peakMib(child.pid))), SAMPLE_MS);
    const [code] = await once(child, "exit").finally(() => clearInterval(watcher));
    const seconds = (performance.now() - beganMs) / 1000;
    closeSync(output);
    assert.equal(code, 0, `${program} failed`);
    return { seconds, "peak MiB": peak };
  }

  let agreed: string | undefined;
  /** Fails unless it prints what every other arm has. */
  async function runAndCompare(command: string[]) {
    const metrics = await run(command);
    const hash = createHash("sha256");
    await pipeline(createReadStream(answer), hash);
    const digest = hash.digest("hex");
    agreed ??= digest;
    assert.equal(digest, agreed, `${command[0]} gave another answer`);
    return metrics;
  }

  /** With `BENCH_SAMPLES`, a directory, samples are kept there for the next run. */
  async function sample(kind: string, lines: number): Promise<string> {
    const file = join(process.env.BENCH_SAMPLES ?? directory, `${kind}-${lines}`);
    if (!existsSync(file)) await run([...BATCH, "generate", kind, "--lines", `${lines}`, "-o", file]);
    return file;
  }

  // The first run may also build the command.
  const empty = await sample("ipv4", 0);
  await run([...BATCH, "top", empty]);
  const idleMib = (await run([...BATCH, "top", empty]))["peak MiB"];
  return { run, runAndCompare, sample, answer, idleMib };
}

export const casebook = (args: string[], file: string) => [
  ...BATCH,
  ...args,
  "--memory",
  `${CAP_MIB}M`,
  file,
];

export const millions = (lines: number) => `${lines / 1e6}M`;
