// An experiment's Redis, with no timeout: an arm that is slow should be measured, not fail.
import { createLog } from "../flow/index.ts";
import { openRedis } from "../redis/index.ts";
import type { Setup } from "./experiment.ts";

export async function scratchRedis({ scratch, defer }: Setup) {
  const patient = { commandTimeout: undefined, socketTimeout: undefined, enableAutoPipelining: false };
  const redis = await openRedis(await scratch.url("redis"), createLog("lab"), patient);
  defer(() => redis.disconnect());
  return redis;
}
