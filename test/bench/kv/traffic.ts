// wrk against a cluster, with a sample of what it wrote read back.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import type { Setup } from "@casebook/platform/lab";
import { CONNECTIONS, findWrk } from "../wrk.ts";
import type { Cluster } from "./clusters.ts";

const SCRIPT = new URL("calls.lua", import.meta.url);
const SAMPLES = 20;

export interface Run {
  name: string;
  keys: number;
}

export const keyOf = (run: string, number: number) => run + String(number).padStart(8, "0");

export async function traffic(setup: Setup, seconds: number) {
  const wrk = await findWrk(setup);

  /** The connections are shared out among the targets. */
  async function send(
    { args: [store, ...rest] }: Cluster,
    targets: { url: string }[],
    verb: string,
    runs: Run[],
  ) {
    const results = await Promise.all(
      targets.map(({ url }, i) => {
        const { name, keys } = runs[i % runs.length] ?? assert.fail();
        return wrk(
          url,
          SCRIPT,
          [store, verb, name, String(keys), ...rest],
          seconds,
          Math.floor((CONNECTIONS + i) / targets.length),
        );
      }),
    );
    const perSecond = results.reduce((sum, result) => sum + result.perSecond, 0);
    return { results, perSecond, p99Ms: Math.max(...results.map(({ p99Ms }) => p99Ms)) };
  }

  async function check(cluster: Cluster, runs: Run[]) {
    for (const { name, keys } of runs) {
      for (let i = 0; i < SAMPLES; i++) {
        const key = keyOf(name, 1 + Math.floor(keys * Math.random()));
        assert.ok(await cluster.holds(cluster.nodes[i % 3]?.url ?? "", key), `${key} is missing`);
      }
    }
  }

  return {
    async write(cluster: Cluster, targets: { url: string }[]) {
      const runs = targets.map(() => ({ name: randomBytes(4).toString("hex"), keys: 0 }));
      const { results, ...rate } = await send(cluster, targets, "put", runs);
      // The last few may not be those that were answered.
      const written = runs.map(({ name }, i) => ({
        name,
        keys: Math.max(1, (results[i]?.requests ?? 0) - 10 * CONNECTIONS),
      }));
      await check(cluster, written);
      return { ...rate, written };
    },
    async read(cluster: Cluster, targets: { url: string }[], runs: Run[]) {
      await check(cluster, runs);
      return send(cluster, targets, "get", runs);
    },
  };
}
