export { batched } from "./batch.ts";
export { churn, collect } from "./churn.ts";
export { every, type Poller, type Worker, whileWanted } from "./every.ts";
export { Fixable } from "./fixable.ts";
export { createLog, type Log, logOutages } from "./log.ts";
export { type Defer, Teardown } from "./teardown.ts";
export { until } from "./until.ts";
