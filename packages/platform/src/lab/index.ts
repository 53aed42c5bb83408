export { scratchDatabase } from "./database.ts";
export {
  atLeast,
  atMost,
  type Claim,
  type Experiment,
  type Metrics,
  type Result,
  runExperiment,
  type Setup,
} from "./experiment.ts";
export { faultyLink } from "./link.ts";
export { megabytesHeldBy } from "./memory.ts";
export { scratchRedis } from "./redis.ts";
export { claimLines, recordFigures, table } from "./report.ts";
export type { Access, Commands, Harm, Load, Prepared, Seed, Study } from "./study.ts";
export { concurrently, quantile, seededRandom, zipf } from "./traffic.ts";
export { newUsers } from "./users.ts";
