// A service's Express app: its own routes first, then the endpoints that every service has.
import express, { type ErrorRequestHandler, type Express, type RequestHandler } from "express";
import { Problem, type Route } from "../api/index.ts";
import { absent } from "../api/route.ts";
import type { Log } from "../flow/index.ts";
import type { Identity } from "../identity/index.ts";
import type { Tracing } from "../tracing/index.ts";
import { type Endpoint, handle, serve } from "./endpoints.ts";
import type { Registry } from "./metrics.ts";
import { openApi } from "./openapi.ts";
import { sendProblem } from "./problems.ts";
import type { Timings } from "./timings.ts";

/** The barrier over HTTP, on an instance's own port. */
export const catchUpRoute = {
  method: "post",
  path: "/catch-up",
  summary: "Wait for this instance's workers",
  access: "operator",
  params: absent,
  query: absent,
  body: absent,
  response: absent,
} as const satisfies Route;

interface Options {
  name: string;
  routes: Endpoint[];
  fallback?: RequestHandler;
  identity: Identity;
  metrics: Registry;
  timings: Timings;
  log: Log;
  tracing?: Tracing;
  isReady(): boolean;
  catchUp(): Promise<void>;
}

export function createApp({
  name,
  routes,
  fallback,
  identity,
  metrics,
  timings,
  log,
  tracing,
  isReady,
  catchUp,
}: Options): Express {
  // Routes match in one case only, as access rules do.
  const app = express().disable("x-powered-by").disable("etag").enable("case sensitive routing");
  app.use(timings.middleware);
  for (const endpoint of [...routes, handle(catchUpRoute, catchUp)]) {
    app[endpoint.route.method](endpoint.route.path, serve(endpoint, identity, tracing));
  }

  const document = openApi(
    name,
    routes.map((endpoint) => endpoint.route),
  );
  app.get(["/openapi.json", `/api/${name}/openapi.json`], (_req, res) => res.json(document));
  app.get("/healthz", (_req, res) => res.sendStatus(200));
  app.get("/readyz", (_req, res) => res.sendStatus(isReady() ? 200 : 503));
  app.get("/metrics", async (req, res) => {
    if (req.accepts("text", "json") === "json") res.json(await metrics.getMetricsAsJSON());
    else res.type(metrics.contentType).send(await metrics.metrics());
  });

  if (fallback) app.use(fallback);
  app.use((req, _res, next) => next(new Problem(404, `There is no ${req.method} route at this path.`)));
  const answerError: ErrorRequestHandler = (error, _req, res, _next) => sendProblem(res, error, log);
  return app.use(answerError);
}
