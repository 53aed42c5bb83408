// The Redis that holds only what can be rebuilt: one server, or a Cluster. A call gets a quick answer or a quick
// error, and nothing is queued up to replay later against a server that has moved on.
import { once } from "node:events";
import { type RedisOptions, Redis as Server } from "ioredis";
import type { Log } from "../flow/index.ts";
import { RedisCluster, seedsOf } from "./cluster.ts";
import { cork } from "./cork.ts";

/** On a Cluster, the keys of one command or script must share a hash tag. */
export type Redis = Server | RedisCluster;
export type RedisOverrides = Pick<
  RedisOptions,
  "keyPrefix" | "commandTimeout" | "socketTimeout" | "enableAutoPipelining"
> & {
  /** Sends the commands of one tick in one write, in place of auto-pipelining. A Cluster always does. */
  corked?: boolean;
};

const CONNECT_MS = 2000;

/** Resolves when the first attempt to connect has ended, either way. The client keeps trying. */
export async function openRedis(
  url: string,
  log: Log,
  { corked, ...overrides }: RedisOverrides = {},
): Promise<Redis> {
  const options = {
    enableAutoPipelining: !corked,
    commandTimeout: 100,
    // These make the breaker. A silent server loses its connection, and calls then fail at once, without
    // being sent, until a new connection has been answered.
    socketTimeout: 500,
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
    connectTimeout: CONNECT_MS,
    disconnectTimeout: 100,
    retryStrategy: (attempt: number) => Math.min(100 * attempt, 1000),
    ...overrides,
  };
  const redis = seedsOf(new URL(url)) ? new RedisCluster(new URL(url), options) : new Server(url, options);
  if (corked && redis instanceof Server) cork(redis);
  logFailures(redis, log);

  const signal = AbortSignal.timeout(CONNECT_MS);
  const ready = async (client: Redis) => client.status === "ready" || once(client, "ready", { signal });
  await ready(redis)
    .then(() => Promise.all(primariesOf(redis).map(ready)))
    .catch(() => {});
  return redis;
}

/** A connection to each server that takes writes, for commands that have no key. */
export const primariesOf = (redis: Redis): Server[] =>
  redis instanceof Server ? [redis] : redis.nodes("master");

/** The INFO of every primary. Rejects if any cannot be reached. */
export async function infoOf(redis: Redis, ...sections: string[]): Promise<string[]> {
  const primaries = primariesOf(redis);
  if ([redis, ...primaries].some(({ status }) => status !== "ready"))
    throw new Error("Redis is not connected");
  return Promise.all(primaries.map((server) => server.info(...sections)));
}

/** Calls `listener` before any answer can come from another server process than the earlier ones did. */
export function onServerChange(redis: Redis, listener: () => void): void {
  if (redis instanceof Server) redis.on("close", listener);
  else redis.on("change", listener);
}

function logFailures(redis: Redis, log: Log): void {
  const watch = (client: NodeJS.EventEmitter) => {
    let failing = false;
    client.on("error", (err) => {
      if (!failing) log.warn({ err }, "Redis failed, and will be retried");
      failing = true;
    });
    client.on("ready", () => {
      if (failing) log.info("Redis works again");
      failing = false;
    });
  };
  watch(redis);
  if (redis instanceof RedisCluster) redis.on("+node", watch);
}
