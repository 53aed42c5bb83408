// Peak throughput, by wrk: one thread, and a fixed number of connections that each wait for their answer.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Setup } from "@casebook/platform/lab";
import { PROGRAMS } from "@casebook/platform/servers";
import { execa } from "execa";

export const CONNECTIONS = 64;

const MS_PER_UNIT: Record<string, number> = { us: 0.001, ms: 1, s: 1000 };

/** Returns the way to run wrk, which fails if any request did. `args` go to the Lua script. */
export async function findWrk({ scratch }: Setup) {
  const program = await scratch.find(PROGRAMS.wrk);
  return (url: string, script: URL, args: string[], seconds: number, connections = CONNECTIONS) =>
    run(program, url, script, args, seconds, connections);
}

async function run(
  program: string,
  url: string,
  script: URL,
  args: string[],
  seconds: number,
  connections: number,
) {
  const flags = [
    "--threads=1",
    `--connections=${connections}`,
    `--duration=${seconds}s`,
    "--timeout=10s",
    "--latency",
  ];
  const { stdout } = await execa(program, [
    ...flags,
    `--script=${fileURLToPath(script)}`,
    url,
    "--",
    ...args,
  ]);
  assert.doesNotMatch(stdout, /Non-2xx|Socket errors/, stdout);
  const [, p99, unit = ""] = /99%\s+([\d.]+)(\w+)/.exec(stdout) ?? [];
  return {
    requests: Number(/(\d+) requests in/.exec(stdout)?.[1]),
    perSecond: Number(/Requests\/sec:\s+([\d.]+)/.exec(stdout)?.[1]),
    p99Ms: Number(p99) * (MS_PER_UNIT[unit] ?? Number.NaN),
  };
}

/** Reads a count once it has stopped moving: a server goes on with the requests in hand after wrk has left. */
export async function settled(count: () => Promise<number>): Promise<number> {
  for (let last = await count(); ; ) {
    await sleep(500);
    const now = await count();
    if (Object.is(now, last)) return now;
    last = now;
  }
}

/** wrk does not count the requests that are in flight when its time is up, but the server has served them. */
export function assertAllServed(what: string, served: number, requests: number): void {
  assert.ok(
    served >= requests && served <= requests + CONNECTIONS,
    `${served} ${what} for ${requests} requests`,
  );
}
