// The contract of the key-value store. Keys belong to their user: the same bucket and key is another for everyone.
import { page, routesOf, text } from "@casebook/platform/api";
import { z } from "zod";

const route = routesOf("kv");

export const MAX_VALUE_BYTES = 2 ** 20;
const MAX_DEPTH = 100;
/** Room for a value of that size in which every character is escaped. */
const maxBodyKb = 6 * 1024 + 64;

const name = z
  .string()
  .regex(/^[a-z\d][a-z\d-]{0,39}$/, "must be up to 40 lower-case letters, digits and hyphens");
const key = z
  .string()
  .regex(/^[^\p{Cc}\p{Cs}]+$/u, "must not hold a control character")
  // In UTF-16 units, and so at most 768 bytes: with its prefixes it must fit an engine's key.
  .refine((given) => given.length <= 256, "must be at most 256 characters, of which an emoji is two");
const context = z.string().min(1, "must not be empty").max(8192, "is not a context");
const isWithin = (value: unknown, depth: number): boolean =>
  typeof value !== "object" ||
  value === null ||
  (depth > 0 && Object.values(value).every((item) => isWithin(item, depth - 1)));
const value = z
  .unknown()
  .refine((given) => given !== undefined, "is required")
  .refine((given) => isWithin(given, MAX_DEPTH), `must be nested at most ${MAX_DEPTH} deep`);
const whole = (min: number, max: number) => {
  const rule = `must be a whole number from ${min} to ${max}`;
  return z.number(rule).int(rule).min(min, rule).max(max, rule);
};

const quorums = {
  n: whole(1, 5).describe("Copies of each key"),
  w: whole(1, 5).describe("Copies that must be stored before a write is acknowledged"),
  r: whole(1, 5).describe("Copies that a read must hear from"),
};
const bucket = z.object({ name, consistency: z.enum(["eventual", "strong"]), ...quorums });
export type Bucket = z.output<typeof bucket>;

const routing = z.object({
  ring: z.coerce
    .number<number>("must be a version")
    .int("must be a version")
    .optional()
    .describe("The version of the ring that the client routed by. If that is stale, the answer is 308"),
  via: name.optional().describe("The node that is to coordinate, even one that is cut off"),
});
const oneKey = { access: "user", params: z.object({ bucket: name, key }), query: routing } as const;

const siblings = z.object({ values: z.array(z.unknown()), context: z.string() });
const number = z.object({ value: z.number() });
const register = z.object({ value: z.unknown() });
const set = z.object({ members: z.array(z.string()), context: z.string() });
const members = z.array(text(256)).max(100, "must be at most 100").default([]);

const ringNode = z.object({ name, zone: name });
const ring = z.object({
  version: z.int(),
  stage: z.string(),
  from: z.array(ringNode),
  to: z.array(ringNode),
  urls: z.record(z.string(), z.string()).describe("Where each node that is up can be called"),
  firstHomes: z.array(z.string()).describe("For each partition, the first node that reads ask"),
});
export type Ring = z.output<typeof ring>;

const nodeState = z.object({
  ringVersion: z.int(),
  isIsolated: z.boolean(),
  suspects: z.array(z.string()),
  owesHintsTo: z.array(z.string()),
  counts: z.object({
    hintsDelivered: z.int(),
    readRepairs: z.int(),
    keysRepaired: z.int(),
    straysMoved: z.int(),
  }),
  raft: z
    .object({
      role: z.string(),
      term: z.int(),
      commit: z.int(),
      log: z.array(z.object({ index: z.int(), term: z.int() })).describe("Its last few entries"),
    })
    .nullable(),
});
export type NodeState = z.output<typeof nodeState>;

const oneNode = { access: "operator", params: z.object({ name }) } as const;

export const api = {
  put: route({
    method: "put",
    path: "/buckets/:bucket/keys/:key",
    summary:
      "Replace the values that the context was read with. In a strong bucket, a context makes it a compare-and-set",
    ...oneKey,
    idempotent: true,
    maxBodyKb,
    body: z.strictObject({ value, context: context.nullish() }),
    response: siblings,
  }),
  get: route({
    method: "get",
    path: "/buckets/:bucket/keys/:key",
    summary: "A key's values: none, one, or several that were written concurrently",
    ...oneKey,
    response: siblings,
  }),
  delete: route({
    method: "delete",
    path: "/buckets/:bucket/keys/:key",
    summary: "Delete the values that the context was read with, or else those that a read finds now",
    ...oneKey,
    query: routing.extend({ context: context.optional() }),
    response: siblings,
  }),
  copies: route({
    method: "get",
    path: "/buckets/:bucket/keys/:key/copies",
    summary: "What each of a key's homes holds, without repairing any. Null for one that is down",
    ...oneKey,
    response: page(z.object({ node: z.string(), values: z.array(z.unknown()).nullable() })),
  }),

  addToTally: route({
    method: "post",
    path: "/buckets/:bucket/tallies/:key",
    summary: "Add to a counter that only grows",
    ...oneKey,
    body: z.strictObject({ by: whole(1, 1e9).default(1) }),
    response: number,
  }),
  getTally: route({
    method: "get",
    path: "/buckets/:bucket/tallies/:key",
    summary: "Read a tally",
    ...oneKey,
    response: number,
  }),
  addToCounter: route({
    method: "post",
    path: "/buckets/:bucket/counters/:key",
    summary: "Add to a counter, or take from it",
    ...oneKey,
    body: z.strictObject({ by: whole(-1e9, 1e9).default(1) }),
    response: number,
  }),
  getCounter: route({
    method: "get",
    path: "/buckets/:bucket/counters/:key",
    summary: "Read a counter",
    ...oneKey,
    response: number,
  }),
  assign: route({
    method: "put",
    path: "/buckets/:bucket/registers/:key",
    summary: "Set a register, in which the last writer wins",
    ...oneKey,
    maxBodyKb,
    body: z.strictObject({ value }),
    response: register,
  }),
  getRegister: route({
    method: "get",
    path: "/buckets/:bucket/registers/:key",
    summary: "Read a register",
    ...oneKey,
    response: register,
  }),
  updateSet: route({
    method: "patch",
    path: "/buckets/:bucket/sets/:key",
    summary: "Add and remove members. A removal spares any addition that came after the context",
    ...oneKey,
    maxBodyKb: 256,
    body: z.strictObject({ add: members, remove: members, context: context.nullish() }),
    response: set,
  }),
  getSet: route({
    method: "get",
    path: "/buckets/:bucket/sets/:key",
    summary: "Read a set",
    ...oneKey,
    response: set,
  }),

  listBuckets: route({
    method: "get",
    path: "/buckets",
    summary: "Every bucket",
    access: "user",
    response: page(bucket),
  }),
  createBucket: route({
    method: "put",
    path: "/buckets/:name",
    summary: "Make an eventual bucket. Its quorums never change",
    ...oneNode,
    body: z
      .strictObject(quorums)
      .refine(({ n, w, r }) => w <= n && r <= n, { path: ["n"], error: "must be at least w and r" }),
    response: bucket,
  }),

  ring: route({
    method: "get",
    path: "/ring",
    summary: "The ring, for a client that routes by itself",
    access: "user",
    response: ring,
  }),
  listNodes: route({
    method: "get",
    path: "/nodes",
    summary: "Every node, as it sees itself. The state of one that is down is null",
    access: "user",
    response: page(z.object({ name: z.string(), zone: z.string().nullable(), state: nodeState.nullable() })),
  }),
  addNode: route({
    method: "put",
    path: "/nodes/:name",
    summary: "Begin to take a running node into the ring",
    ...oneNode,
    body: z.strictObject({ zone: name.optional().describe("By default, the zone with the fewest nodes") }),
    status: 202,
    response: ring,
  }),
  removeNode: route({
    method: "delete",
    path: "/nodes/:name",
    summary: "Begin to take a node out of the ring",
    ...oneNode,
    status: 202,
    response: ring,
  }),
  isolate: route({
    method: "put",
    path: "/nodes/:name/isolation",
    summary: "Cut a node off from the others. Clients can still reach it",
    ...oneNode,
    body: z.strictObject({ seconds: whole(1, 3600).default(300) }),
  }),
  heal: route({
    method: "delete",
    path: "/nodes/:name/isolation",
    summary: "End a node's isolation",
    ...oneNode,
  }),
};
