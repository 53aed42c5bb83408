// Sends the commands of one tick in one write, in place of ioredis's auto-pipelining.
import type { Redis } from "ioredis";

/**
 * Each of ioredis's pipelines defines a getter, which V8 makes in the old heap, and which keeps every command and
 * reply alive until a full collection. A service that asks Redis on every request has six times as many of those.
 */
export function cork(redis: Redis): void {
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
