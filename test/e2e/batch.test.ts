// What only real processes can show of `casebook batch`: pipes, signals, memory, and workers that are killed.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openEventLog } from "@casebook/platform/events";
import { until } from "@casebook/platform/flow";
import { Scratch, scratchDirectory } from "@casebook/platform/servers";
import { afterSuite, afterTest, log } from "@casebook/platform/testing";
import { execa } from "execa";
import { expect, test } from "vitest";
import { ROOT } from "../rules/repository.ts";
import { neutralEnv } from "./stack.ts";

const cwd = scratchDirectory(afterSuite());
const tmp = join(cwd, "tmp");
mkdirSync(tmp);
const env = { ...neutralEnv(), CASEBOOK_HOME: join(cwd, "home"), INIT_CWD: cwd, TMPDIR: tmp, LC_ALL: "C" };
const COMMAND = [join(ROOT, "infra/bin/casebook.mjs"), "batch"];

const batch = (args, options) =>
  execa(process.execPath, [...COMMAND, ...args], { cwd, env, extendEnv: false, ...options });
const shell = (script) =>
  execa(
    "bash",
    ["-euo", "pipefail", "-c", `batch() { "$0" "$A" batch "$@"; }; ${script}`, process.execPath],
    {
      cwd,
      env: { ...env, A: COMMAND[0] },
      extendEnv: false,
    },
  );
const jobs = () => readdirSync(tmp).filter((name) => name.startsWith("casebook-batch-"));

function started(args, options) {
  const child = batch(args, { reject: false, ...options });
  afterTest(() => child.kill("SIGKILL"));
  return child;
}

await shell("batch generate urls --lines 600k -o urls && batch generate ipv4 --lines 1M -o addresses");

test("it sits in a pipeline, agrees with sort, and minds neither a reader that leaves nor a missing stack", async () => {
  await shell("gzip -1 <urls | batch sort - addresses | cmp - <(sort urls addresses)");
  const { stdout, stderr } = await shell("batch sort urls | head -1");
  expect([stdout.slice(0, 8), stderr, jobs()]).toEqual(["https://", "", []]);
});

test.each(["top urls", "top addresses", "sort urls", "member urls urls"])(
  "%s keeps within 10M",
  async (words) => {
    const { stderr } = await shell(`batch ${words} --memory 10M --explain >/dev/null`);
    expect(Number(/Memory above idle: ([\d.]+) MiB/.exec(stderr)[1])).toBeLessThanOrEqual(10);
  },
);

test("a write that is refused, in a thread or to the output, is a clear error that leaves nothing", async () => {
  await expect(shell("trap '' XFSZ; ulimit -f 500; batch sort urls -o cut")).rejects.toThrow(
    /Cannot keep temporary files in .*: file too large/,
  );
  await expect(shell("trap '' XFSZ; ulimit -f 500; batch generate -o cut")).rejects.toThrow(
    "Cannot write cut: file too large",
  );
  expect([jobs(), readdirSync(cwd).filter((name) => name.includes("cut"))]).toEqual([[], []]);
});

test("Ctrl-C removes its files, even while it waits for input", async () => {
  const child = started(["top", "-o", "never"]);
  child.stdin.write(readFileSync(join(cwd, "urls")).subarray(0, 1e6));
  await until("its directory", () => jobs().length > 0);
  child.kill("SIGINT");
  expect([(await child).signal, jobs(), readdirSync(cwd).filter((name) => name.includes("never"))]).toEqual([
    "SIGINT",
    [],
    [],
  ]);
});

test("after kill -9 it resumes from its finished partitions", async () => {
  const args = ["top", "addresses", "-k", "1M"];
  const { stdout: answer } = await batch(args);
  // No one reads its output, so it cannot end before it is killed.
  const child = started(args, { buffer: false });
  const journal = () => join(tmp, jobs()[0] ?? "", "journal");
  await until(
    "some partitions",
    () => existsSync(journal()) && readFileSync(journal(), "utf8").includes("partition 9\t"),
  );
  child.kill("SIGKILL");
  await child;
  const { stdout, stderr } = await batch([...args, "--resume"]);
  expect([stdout === answer, stderr, jobs()]).toEqual([
    true,
    expect.stringMatching(/^Resuming after \d+/),
    [],
  ]);
});

test("a worker that is killed midway does not change the answer", async () => {
  const KAFKA_BROKERS = await new Scratch(afterTest).url("kafka");
  const onKafka = { env: { ...env, KAFKA_BROKERS } };
  const [victim] = [started(["worker"], onKafka), started(["worker", "--memory", "10M"], onKafka)];
  let said = "";
  victim.stderr.on("data", (chunk) => (said += chunk));

  // Half of the input is held back until the worker is dead.
  const job = started(["top", "--cluster"], onKafka);
  const urls = readFileSync(join(cwd, "urls"));
  job.stdin.write(urls.subarray(0, urls.length >> 1));
  const [, id] = await until("the job to be taken up", () => /job (\w+)\n/.exec(said), 60_000);
  const events = await openEventLog({ KAFKA_BROKERS, CASEBOOK_NAMESPACE: `casebook-batch-${id}` }, log);
  afterTest(() => events.close());
  const mapped = async () => (await events.topics()).find(({ name }) => name === "results")?.published;
  await until("some splits to be mapped", async () => (await mapped()) > 10, 60_000);
  victim.kill("SIGKILL");
  job.stdin.end(urls.subarray(urls.length >> 1));
  expect((await job).stdout).toBe((await batch(["top", "urls"])).stdout);
});
