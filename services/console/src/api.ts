// The contract of the console: what its pages need and no other service has.
import { routesOf } from "@casebook/platform/api";
import { api as shortener } from "@casebook/shortener/api";
import { z } from "zod";

const route = routesOf("console");

const study = z.object({
  name: z.string(),
  title: z.string(),
  ideas: z.string(),
  /** A study that is only commands has none. */
  service: z.string().optional(),
  readme: z.string().describe("The path of its case study"),
});

const figures = z.object({
  method: z.string(),
  arms: z.array(z.object({ name: z.string(), metrics: z.record(z.string(), z.number()) })),
  claims: z.array(z.object({ text: z.string(), value: z.number(), target: z.number(), holds: z.boolean() })),
});
export const run = figures.extend({ at: z.iso.datetime(), quick: z.boolean() });
const experiment = z.object({
  name: z.string(),
  command: z.enum(["lab", "bench"]),
  heading: z.string().describe("Of the section that discusses it"),
  recorded: figures.nullable(),
  own: run.nullable().describe("The last run with this data directory"),
});

const perSecond = z.number().describe("A second");
const share = z.number().nullable().describe("From 0 to 1, or null if nothing was read");
const service = z.object({
  name: z.string(),
  instances: z.array(z.object({ pid: z.int(), answering: z.boolean(), upSeconds: z.number().nullable() })),
  uses: z.array(z.string()),
  requests: perSecond,
  errors: perSecond,
  p99Ms: z.number().nullable(),
  hitRatio: share,
  bytes: z.number(),
});
const server = z.object({
  name: z.enum(["postgres", "redis", "events"]),
  title: z.string(),
  answering: z.boolean(),
  operations: perSecond,
  hitRatio: share,
  bytes: z.number().nullable(),
});
const topic = z.object({
  name: z.string(),
  published: z.int(),
  groups: z.array(z.object({ name: z.string(), lag: z.int() })),
});
const map = z.object({
  at: z.iso.datetime(),
  services: z.array(service),
  servers: z.array(server),
  topics: z.array(topic),
});

export type Study = z.output<typeof study>;
export type Figures = z.output<typeof figures>;
export type Run = z.output<typeof run>;
export type Experiment = z.output<typeof experiment>;
export type ServiceState = z.output<typeof service>;
export type ServerState = z.output<typeof server>;
export type MapState = z.output<typeof map>;

const VISITOR_RULE = "must be a whole number from 0 to 99";

export const api = {
  studies: route({
    method: "get",
    path: "/studies",
    summary: "List the case studies",
    access: "public",
    response: z.object({ items: z.array(study) }),
  }),
  experiments: route({
    method: "get",
    path: "/studies/:name/experiments",
    summary: "List a study's labs and benchmarks, with their figures",
    access: "public",
    params: z.object({ name: z.string() }),
    response: z.object({ items: z.array(experiment) }),
  }),
  source: route({
    method: "get",
    path: "/source",
    summary: "Read a file that the manual links to, or list those in a directory",
    access: "public",
    query: z.object({ path: z.string() }),
    response: z.union([z.object({ text: z.string() }), z.object({ files: z.array(z.string()) })]),
  }),
  map: route({
    method: "get",
    path: "/map",
    summary: "Show how every service and server has done in the last few seconds",
    access: "operator",
    query: z.object({
      wait: z
        .stringbool("must be true or false")
        .default(false)
        .describe("For the next reading, as a long poll"),
    }),
    response: map,
  }),
  visit: route({
    method: "post",
    path: "/visits",
    summary: "Visit a short URL as a demo visitor, without going on to its target",
    access: "user",
    body: z.strictObject({
      code: shortener.getLink.params.shape.code,
      visitor: z.int(VISITOR_RULE).min(0, VISITOR_RULE).max(99, VISITOR_RULE).default(0),
    }),
    response: z.object({ status: z.int(), location: z.string().nullable(), served: z.string().nullable() }),
  }),
};
