// The gateway's own routes. They come through the door like any others.
import { handle, type RequestHandler } from "@casebook/platform/service";
import { api } from "./api.ts";
import type { Balancer } from "./balancer.ts";
import type { Rules } from "./rules.ts";
import type { Traffic } from "./traffic.ts";

const listed = ({ services }: Balancer) => ({
  services: Object.fromEntries(services.map((name) => [name, `/api/${name}/openapi.json`])),
});

export const routes = (rules: Rules, traffic: Traffic, balancer: Balancer) => [
  handle(api.services, async () => listed(balancer)),

  handle(api.tryLimit, async () => ({ admitted: true as const })),

  handle(api.limits, async () => ({
    items: rules.inForce.map(
      ({ path, methods, per, limit: { name, algorithm, limit, windowMs, twoTier } }) => ({
        ...{ name, path, methods, per },
        ...{ algorithm, limit, windowMs, twoTier },
      }),
    ),
    refused: rules.refused,
  })),

  handle(api.hotKeys, async ({ query }) => traffic.hot[query.by].report()),
];

/** With no console running, `GET /` lists the services. */
export const directory =
  (balancer: Balancer): RequestHandler =>
  (req, res, next) => {
    if (req.path !== "/" || req.method !== "GET") return next();
    res.json(listed(balancer));
  };
