export { Child, type Cluster, type Node, type Server } from "./child.ts";
export { cacheDirectory } from "./installs.ts";
export { findKafka, kafkaCluster, kafkaServer } from "./kafka.ts";
export { freePort, isFree } from "./ports.ts";
export { findPostgres, postgresServer } from "./postgres.ts";
export {
  beside,
  consents,
  findProgram,
  hasConda,
  type Installing,
  PROGRAMS,
  type Program,
} from "./programs.ts";
export { redisServer } from "./redis.ts";
export { redisCluster } from "./redis-cluster.ts";
export { s3Server } from "./s3.ts";
export { Scratch, scratchDirectory } from "./scratch.ts";
