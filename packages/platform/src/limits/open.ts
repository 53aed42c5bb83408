// A service's limiter, on a Redis connection of its own, with its metrics and its background sharing.
import { z } from "zod";
import { type Log, whileWanted } from "../flow/index.ts";
import type { Redis, RedisOverrides } from "../redis/index.ts";
import { count, countersFrom, type Registry } from "../service/index.ts";
import { SHARE_EVERY_MS } from "./allowances.ts";
import { Limiter } from "./limiter.ts";
import { PATIENCE_MS, SharedStore } from "./shared.ts";

interface Context {
  config: z.infer<typeof limitSettings>;
  log: Log;
  metrics: Registry;
  openRedis(overrides: RedisOverrides): Promise<Redis>;
}

/** How long a decision waits for Redis before it is made locally. */
export const limitSettings = z.object({ LIMITS_PATIENCE_MS: count.default(PATIENCE_MS) });

export async function openLimiter({ config, log, metrics, openRedis }: Context) {
  const patienceMs = config.LIMITS_PATIENCE_MS;
  // The store batches and times its calls itself. A silent connection is still dropped, and made again.
  const redis = await openRedis({
    enableAutoPipelining: false,
    commandTimeout: undefined,
    socketTimeout: patienceMs + 500,
  });
  const limiter = new Limiter(new SharedStore(redis, { patienceMs }), () => sharing.wake());
  const sharing = whileWanted(
    SHARE_EVERY_MS,
    "Sharing out limits",
    log,
    (): Promise<void> => limiter.share(),
  );
  countersFrom(metrics, "limit_decisions_total", "Rate-limit decisions", "by", limiter.decisions);
  return { limiter, sharing };
}
