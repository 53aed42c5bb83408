export type { RequestHandler } from "express";
export { Forwarding, RETRY_HEADER } from "./address.ts";
export { catchUpRoute } from "./app.ts";
export { type Endpoint, handle, parse } from "./endpoints.ts";
export type { Intercept } from "./http.ts";
export { type Instance, Instances } from "./instances.ts";
export { defineService, type Running, type Service, startService } from "./lifecycle.ts";
export { countersFrom, type Registry } from "./metrics.ts";
export { asProblem, sendProblem } from "./problems.ts";
export {
  count,
  eventLogSettings,
  hostSettings,
  httpOrigin,
  originOf,
  port,
  readSettings,
  serverUrls,
} from "./settings.ts";
export { isLongPoll, LONG_POLL, type Timer, type Timings } from "./timings.ts";
export { responseTo, type Upgrade } from "./upgrades.ts";
