// Requests a second through a proxy that checks a token and an exact limit in Redis.
import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { atLeast, atMost, type Experiment, newUsers, scratchDatabase } from "@casebook/platform/lab";
import { startProcess } from "../processes.ts";
import { assertAllServed, CONNECTIONS, findWrk, settled } from "../wrk.ts";
import { gatewayRig } from "./casebook.ts";

const SCRIPT = new URL("proxy.lua", import.meta.url);
const USERS = 1000;
const [LIMIT, WINDOW_SECONDS] = [1_000_000, 7 * 86_400];

export const proxy: Experiment = async (setup) => {
  const seconds = setup.quick ? 1 : 8;
  const wrk = await findWrk(setup);
  const rig = await gatewayRig(setup);
  const [prober, ...users] = await newUsers(
    (await scratchDatabase(setup)).db,
    rig.env.CASEBOOK_SECRET,
    USERS + 1,
  );
  const tokens = join(setup.scratch.directory, "tokens");
  await writeFile(tokens, users.map(({ token }) => token).join("\n"));

  async function arm(url: string, isProxy = true) {
    const get = (token?: string) =>
      fetch(`${url}/api/orders/7`, { headers: { authorization: `Bearer ${token}` } });
    if (isProxy) {
      const [forged, first] = [await get("forged"), await get(prober?.token)];
      const remaining =
        first.headers.get("x-ratelimit-remaining") ??
        /r=(\d+)/.exec(`${first.headers.get("ratelimit")}`)?.[1];
      assert.deepEqual([forged.status, Number(remaining)], [401, LIMIT - 1]);
      assert.match(await first.text(), /shipped/);
    }
    if (!setup.quick) await wrk(url, SCRIPT, [tokens], 5);
    return async () => {
      const before = await settled(rig.served);
      const { requests, perSecond, p99Ms } = await wrk(url, SCRIPT, [tokens], seconds);
      assertAllServed("upstream requests", (await settled(rig.served)) - before, requests);
      return { "requests/s": perSecond, "p99 ms": p99Ms };
    };
  }

  const env = {
    ...rig.env,
    UPSTREAM: rig.upstream,
    LIMIT: String(LIMIT),
    WINDOW_SECONDS: String(WINDOW_SECONDS),
  };
  const peer = async (name: string) => arm((await startProcess(setup, rig.peers, [name], env)).url);
  const { url } = await rig.startGateway({
    per: "user",
    algorithm: "fixed-window",
    limit: LIMIT,
    window: `${WINDOW_SECONDS}s`,
  });
  const arms = {
    Casebook: await arm(url),
    "Fastify, its proxy and rate-limit plugins": await peer("fastify"),
    "Express, http-proxy-middleware, rate-limiter-flexible": await peer("express"),
    ...(!setup.quick && { "no proxy": await arm(rig.upstream, false) }),
  };
  let decided = "";
  const decidedBy = (by: string) =>
    Number(new RegExp(`limit_decisions_total{by="${by}"} (\\d+)`).exec(decided)?.[1]);

  return {
    method: `GETs by ${USERS.toLocaleString("en-US")} users to a bare server, each with a token check and a fixed-window limit in Redis. wrk with ${CONNECTIONS} connections for ${seconds} s a round, on the same cores as every server. Every proxy caches verified tokens. Only Casebook also writes an access log and counts hot keys.`,
    arms: {
      ...arms,
      async Casebook() {
        const metrics = await arms.Casebook();
        decided = await (await fetch(`${url}/metrics`)).text();
        return metrics;
      },
    },
    claims(median) {
      const [ours = 0, fastify = 0, express = 0] = Object.keys(arms).map((arm) => median(arm, "requests/s"));
      return [
        atLeast("timing", "Times Express", ours / express, 4),
        atLeast("timing", "Times Fastify", ours / fastify, 1),
        atMost(
          "timing",
          "% of Casebook's decisions not made in Redis",
          (100 * decidedBy("fallback")) / decidedBy("redis"),
          0.1,
        ),
      ];
    },
  };
};
