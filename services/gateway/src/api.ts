// The gateway's own contract. Every other path under /api is some service's.
import { routesOf } from "@casebook/platform/api";
import { z } from "zod";

const route = routesOf("gateway");

const algorithm = z.enum(["token-bucket", "leaky-bucket", "fixed-window", "sliding-log", "sliding-counter"]);

export const api = {
  services: route({
    method: "get",
    path: "/services",
    summary: "The services that are running, each with the path of its OpenAPI document",
    access: "public",
    response: z.object({ services: z.record(z.string(), z.string()) }),
  }),
  tryLimit: route({
    method: "get",
    path: "/try/:algorithm",
    summary: "Spend one call of a small limit",
    access: "public",
    params: z.object({ algorithm }),
    response: z.object({ admitted: z.literal(true) }),
  }),
  limits: route({
    method: "get",
    path: "/limits",
    summary: "The rate limits in force on this instance, and what is wrong with the file if it was refused",
    access: "operator",
    response: z.object({
      items: z.array(
        z.object({
          name: z.string(),
          path: z.string(),
          methods: z.array(z.string()).optional(),
          per: z.string(),
          algorithm,
          limit: z.int(),
          windowMs: z.int(),
          twoTier: z.boolean(),
        }),
      ),
      refused: z.string().nullable(),
    }),
  }),
  hotKeys: route({
    method: "get",
    path: "/hot-keys",
    summary: "The busiest paths or callers on this instance, over the last minute or two",
    access: "operator",
    query: z.object({ by: z.enum(["path", "caller"]).default("path") }),
    response: z.object({
      items: z.array(z.object({ key: z.string(), count: z.int() })),
      since: z.iso.datetime(),
    }),
  }),
};
