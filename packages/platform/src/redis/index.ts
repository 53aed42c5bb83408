// The Redis that holds only what can be rebuilt. A call gets a quick answer or a quick error, and nothing
// is queued up to replay later against a server that has moved on.
import { once } from "node:events";
import { Redis, type RedisOptions } from "ioredis";
import type { Log } from "../flow/index.ts";

export type { Redis };
export type RedisOverrides = Pick<
  RedisOptions,
  "keyPrefix" | "commandTimeout" | "socketTimeout" | "enableAutoPipelining"
> & {
  /** Sends the commands of one tick in one write, in place of auto-pipelining. See `cork`. */
  corked?: boolean;
};

/** Resolves when the first attempt to connect has ended, either way. The client keeps trying. */
export async function openRedis(url: string, log: Log, { corked, ...overrides }: RedisOverrides = {}) {
  const redis = new Redis(url, {
    enableAutoPipelining: !corked,
    commandTimeout: 100,
    // These make the breaker. A silent server loses its connection, and calls then fail at once, without
    // being sent, until a new connection has been answered.
    socketTimeout: 500,
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
    connectTimeout: 2000,
    disconnectTimeout: 100,
    retryStrategy: (attempt) => Math.min(100 * attempt, 1000),
    ...overrides,
  });
  if (corked) cork(redis);
  let failing = false;
  redis.on("error", (err) => {
    if (!failing) log.warn({ err }, "Redis failed, and will be retried");
    failing = true;
  });
  redis.on("ready", () => {
    if (failing) log.info("Redis works again");
    failing = false;
  });
  await once(redis, "ready", { signal: AbortSignal.timeout(2000) }).catch(() => {});
  return redis;
}

/**
 * Each of ioredis's pipelines defines a getter, which V8 makes in the old heap, and which keeps every command and
 * reply alive until a full collection. A service that asks Redis on every request has six times as many of those.
 */
function cork(redis: Redis): void {
  const send = redis.sendCommand.bind(redis);
  redis.sendCommand = (...command) => {
    const { stream } = redis;
    if (redis.status === "ready" && stream.writableCorked === 0) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    return send(...command);
  };
}
