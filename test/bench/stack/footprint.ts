// What the whole stack costs while no one uses it, and how soon it is back after a stop.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SERVICES } from "@casebook/infra/studies";
import { Fixable } from "@casebook/platform/flow";
import { atMost, type Experiment, type Metrics } from "@casebook/platform/lab";
import { privateStack } from "../../e2e/stack.ts";
import { usageByName } from "./usage.ts";

const ALL = "everything";
const SERVERS = ["postgres", "redis", "kafka"];

export const footprint: Experiment = async ({ quick, defer }) => {
  if (process.platform !== "linux") throw new Fixable("This benchmark reads /proc: run it on Linux.");
  const [settleSeconds, idleSeconds] = quick ? [0, 0.5] : [15, 15];
  const { home, casebook, status } = await privateStack(defer);

  async function start(): Promise<number> {
    const began = performance.now();
    await casebook(["up", "--detach", "--events", "kafka"]);
    return (performance.now() - began) / 1000;
  }
  let startSeconds = await start();

  /** One round measures every part at once. The other arms only report their share of it. */
  let parts = new Map<string, Metrics>();
  async function measure(): Promise<Metrics> {
    if (!quick) {
      await casebook(["down"]);
      startSeconds = await start();
    }
    const { services, servers } = await status();
    const members: { name: string; pid: number; ready: boolean }[] = [...servers, ...services];
    assert.deepEqual(
      [...new Set(members.flatMap(({ name, ready }) => (ready ? name : [])))].sort(),
      [...SERVERS, ...Object.keys(SERVICES)].sort(),
    );
    const names = new Map(members.map(({ pid, name }) => [pid, name]));
    const launcher = JSON.parse(readFileSync(join(home, "launcher.json"), "utf8")).pid;

    await sleep(1000 * settleSeconds);
    const [before, began] = [usageByName(launcher, names), performance.now()];
    await sleep(1000 * idleSeconds);
    const seconds = (performance.now() - began) / 1000;
    const after = usageByName(launcher, names);

    const total = { MB: 0, "% of a core": 0 };
    parts = new Map();
    for (const name of new Set(["launcher", ...names.values()])) {
      const [first, last] = [before.get(name), after.get(name)];
      assert.ok(first && last?.megabytes, `${name} was not running all along`);
      const percent = (100 * (last.cpuSeconds - first.cpuSeconds)) / seconds;
      parts.set(name, { MB: last.megabytes, "% of a core": percent });
      total.MB += last.megabytes;
      total["% of a core"] += percent;
    }
    return { ...total, "seconds to ready": startSeconds };
  }
  const shares = [...SERVERS, "launcher", ...Object.keys(SERVICES)].map((name) => [
    name,
    async () => parts.get(name) ?? assert.fail(name),
  ]);

  const warmth = quick ? "a first start" : "a warm start";
  return {
    method: `\`casebook up --detach\` on Kafka with the demo data, timed until it returns. ${settleSeconds} s after ${warmth}, the processor time of the launcher and all its descendants over ${idleSeconds} s, and then their proportional set size.`,
    arms: { [ALL]: measure, ...Object.fromEntries(shares) },
    claims: (median) => [
      atMost("timing", "MB in all", median(ALL, "MB"), 1500),
      atMost("timing", "Percent of one core", median(ALL, "% of a core"), 10),
      atMost("timing", "Seconds to ready", median(ALL, "seconds to ready"), 20),
    ],
  };
};
