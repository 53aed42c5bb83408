// Exact decisions a second, in Redis, against rate-limiter-flexible. Both count in fixed windows.
import assert from "node:assert/strict";
import { atLeast, concurrently, type Experiment, scratchRedis } from "@casebook/platform/lab";
import { defineLimit, type Limit, SharedStore } from "@casebook/platform/limits";
import { Redis } from "ioredis";
import { RateLimiterRedis } from "rate-limiter-flexible";

const KEYS = 10_000;
const IN_FLIGHT = 256;
/** So long that no run meets the window's edge, or earns a token back. */
const WINDOW_MS = 1e11;

export const decisions: Experiment = async (setup) => {
  const callsPerKey = setup.quick ? 2 : 20;
  const limit = Math.floor(0.9 * callsPerKey);
  const redis = await scratchRedis(setup);
  const clients = Array.from({ length: KEYS }, (_, n) => `10.0.${n >> 8}.${n & 255}`);

  const arm = (admits: (client: string) => Promise<boolean>) => async () => {
    await redis.flushall("SYNC");
    let admitted = 0;
    const seconds = await concurrently(KEYS * callsPerKey, IN_FLIGHT, async (call) => {
      if (await admits(clients[(call * 7919) % KEYS] ?? "")) admitted++;
    });
    assert.equal(admitted, KEYS * limit);
    return { "decisions/s": (KEYS * callsPerKey) / seconds };
  };

  const store = new SharedStore(redis, { patienceMs: 10_000 });
  function casebook(algorithm: Limit["algorithm"]) {
    const rule = defineLimit({ name: "bench", algorithm, limit, windowMs: WINDOW_MS });
    return arm((client) => store.take([{ limit: rule, client }], 1).then(({ granted }) => granted === 1));
  }

  async function peer(enableAutoPipelining: boolean) {
    const storeClient = new Redis(await setup.scratch.url("redis"), { enableAutoPipelining });
    setup.defer(() => storeClient.disconnect());
    const limiter = new RateLimiterRedis({ storeClient, points: limit, duration: WINDOW_MS / 1000 });
    return arm((client) =>
      limiter.consume(client).then(
        () => true,
        (refusal) => (refusal instanceof Error ? Promise.reject(refusal) : false),
      ),
    );
  }

  const peers = {
    "rate-limiter-flexible": await peer(false),
    "rate-limiter-flexible, pipelined": await peer(true),
  };
  return {
    method: `${callsPerKey} calls for each of ${KEYS.toLocaleString("en-US")} keys, ${IN_FLIGHT} at a time, under a limit of ${limit}. Every arm must admit exactly its limit.`,
    arms: {
      "Casebook, fixed window": casebook("fixed-window"),
      "Casebook, token bucket": casebook("token-bucket"),
      "Casebook, sliding counter": casebook("sliding-counter"),
      "Casebook, sliding log": casebook("sliding-log"),
      ...peers,
    },
    claims(median) {
      const best = Math.max(...Object.keys(peers).map((arm) => median(arm, "decisions/s")));
      return [
        atLeast(
          "timing",
          "Times the faster peer, at its own algorithm",
          median("Casebook, fixed window", "decisions/s") / best,
          3,
        ),
      ];
    },
  };
};
