// Notifications a second, each on disk before it is acknowledged, and counted only once the provider has it.
import assert from "node:assert/strict";
import { until } from "@casebook/platform/flow";
import { atLeast, atMost, type Experiment, type Metrics } from "@casebook/platform/lab";
import { compiled, startProcess } from "../processes.ts";
import { assertAllServed, CONNECTIONS, findWrk, settled } from "../wrk.ts";
import { ID_PREFIX, PEERS, startNotifications } from "./casebook.ts";

const SCRIPT = new URL("messages.lua", import.meta.url);
/** As many as Casebook has by default. */
const WORKERS = 100;

export const throughput: Experiment = async (setup) => {
  const [users, seconds] = setup.quick ? [5000, 1] : [50_000, 6];
  const wrk = await findWrk(setup);
  const casebook = await startNotifications(setup, users);
  const { provider } = casebook;

  async function contestant(url: string) {
    async function run() {
      await provider.forget();
      const args = [await casebook.token(), ID_PREFIX, String(users)];
      const beganAtMs = Date.now();
      const { requests, perSecond, p99Ms } = await wrk(url, SCRIPT, args, seconds);
      await until(
        "the provider to have them all",
        async () => (await provider.seen()).ids >= requests,
        120_000,
      );
      assertAllServed("deliveries", await settled(async () => (await provider.seen()).calls), requests);
      const { calls, ids, lastAtMs } = await provider.seen();
      assert.equal(calls, ids);
      await casebook.pool.query("checkpoint"); // So that no arm pays for the writes of the one before.
      return {
        "delivered/s": (1000 * calls) / (lastAtMs - beganAtMs),
        "accepted/s": perSecond,
        "p99 ms to accept": p99Ms,
      };
    }
    if (!setup.quick) await run();
    return run;
  }

  const shared = {
    REDIS_URL: await setup.scratch.url("streams"),
    PROVIDER: provider.url,
    WORKERS: String(WORKERS),
  };
  const start = async (role: string, QUEUE: string) =>
    (await startProcess(setup, await compiled(PEERS), [role], { ...shared, QUEUE })).url;
  await start("worker", "apart");
  const peers: Record<string, () => Promise<Metrics>> = {
    "BullMQ, one process": await contestant(await start("both", "together")),
    "BullMQ, worker apart": await contestant(await start("producer", "apart")),
  };

  return {
    method: `One SMS for each request, to one of ${users.toLocaleString("en-US")} users, through an HTTP provider that answers at once. wrk with ${CONNECTIONS} connections for ${seconds} s a round${setup.quick ? "" : ", after one round to warm up"}; the clock stops at the provider's last call, and its calls are checked against requests. ${WORKERS} workers in each arm. BullMQ is behind Fastify, on a Redis with appendfsync always, and deletes each job when it is done. Casebook also checks a token, the user's addresses, preferences and rate limit, and keeps an inbox and a history.`,
    arms: {
      Casebook: await contestant(casebook.url),
      ...peers,
      "a relay that stores nothing": await contestant(await start("relay", "relay")),
    },
    claims(median) {
      const best = Math.max(...Object.keys(peers).map((arm) => median(arm, "delivered/s")));
      return [
        atLeast("timing", "Times the faster BullMQ", median("Casebook", "delivered/s") / best, 2),
        atMost("timing", "Peak resident memory in MB", casebook.peakMb(), 250),
      ];
    },
  };
};
