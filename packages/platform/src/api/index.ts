// What a service's contract is written with. Everything here also runs in a browser.
export { type AccessRule, accessRule, methods, pathPattern } from "./access.ts";
export { type Client, connect, type Input, problemOf, urlOf } from "./client.ts";
export { id, page, paging, text, toPage } from "./fields.ts";
export { invalid, Problem, problemDocument, unavailable } from "./problem.ts";
export { type Route, routesOf } from "./route.ts";
export type { Topic } from "./topic.ts";
