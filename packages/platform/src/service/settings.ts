// Settings are environment variables, checked once at the start. A bad one stops the start with one sentence.
import { isIPv6 } from "node:net";
import { z } from "zod";
import { bucketSettings } from "../blobs/index.ts";
import { Fixable } from "../flow/index.ts";

const PORT_RULE = "must be a port number from 1 to 65535";
export const port = z.coerce.number(PORT_RULE).int(PORT_RULE).min(1, PORT_RULE).max(65_535, PORT_RULE);

const COUNT_RULE = "must be a whole number of at least 1";
export const count = z.coerce.number(COUNT_RULE).int(COUNT_RULE).min(1, COUNT_RULE);

export const httpOrigin = z
  .url({ protocol: /^https?$/, error: "must be an origin such as https://example.com" })
  .transform((url) => new URL(url).origin);

const ADDRESSES = /^[^\s,/]+:\d+(\s*,\s*[^\s,/]+:\d+)*$/;

const redisUrl = z
  .url({ protocol: /^rediss?$/, error: "must be a URL such as redis://host:6379", abort: true })
  .refine((url) => {
    const others = new URL(url).searchParams.get("cluster");
    return (
      !others || others.split(",").every((node) => ADDRESSES.test(node) && URL.canParse(`redis://${node}`))
    );
  }, "must end in ?cluster alone, or in a list such as ?cluster=host:6379,other:6379");

export const serverUrls = z.object({
  DATABASE_URL: z.url({
    protocol: /^postgres(ql)?$/,
    error: "must be a URL such as postgres://user:password@host/db",
  }),
  REDIS_URL: redisUrl.optional(),
  KAFKA_BROKERS: z.string().regex(ADDRESSES, "must be a list such as host:9092,other:9092").optional(),
});

export const eventLogSettings = z.object({
  KAFKA_BROKERS: serverUrls.shape.KAFKA_BROKERS,
  KAFKA_TLS: z.stringbool("must be true or false").optional(),
  KAFKA_SASL: z
    .string()
    .toLowerCase()
    .pipe(
      z.enum(["plain", "scram-sha-256", "scram-sha-512"], "must be plain, scram-sha-256 or scram-sha-512"),
    )
    .optional(),
  KAFKA_USERNAME: z.string().optional(),
  KAFKA_PASSWORD: z.string().optional(),
  CASEBOOK_STREAMS_URL: redisUrl.optional(),
  CASEBOOK_NAMESPACE: z
    .string()
    .regex(/^[\w-]+$/, "may hold only letters, digits, - and _")
    .default("casebook"),
});

const host = z
  .string()
  .refine((name) => isIPv6(name) || /^[\w.-]+$/.test(name), "must be a host's name or address, with no port");

export const hostSettings = z.object({
  CASEBOOK_LISTEN_HOST: host.default("127.0.0.1"),
  /** Where other hosts reach this one, if that is not where it listens. */
  CASEBOOK_ADVERTISE_HOST: host.optional(),
});

/** The origin of what listens on `host`. If that is every address, `anyHost` stands for it. */
export function originOf(host: string, port: number, anyHost: string): string {
  const name = host === "0.0.0.0" || host === "::" ? anyHost : host;
  return `http://${name.includes(":") ? `[${name}]` : name}:${port}`;
}

export const serviceSettings = serverUrls.extend({
  ...eventLogSettings.shape,
  ...bucketSettings.shape,
  ...hostSettings.shape,
  CASEBOOK_SECRET: z.string("must be set").min(32, "must be at least 32 characters"),
  /** A directory that every instance shares, or the location of a bucket. S3_BUCKET comes first. */
  CASEBOOK_BLOBS: z.string().optional(),
  CASEBOOK_LISTEN_PORT: port.optional(),
  CASEBOOK_ADVERTISE_PORT: port.optional(),
  OTEL_EXPORTER_OTLP_ENDPOINT: z
    .url({ protocol: /^https?$/, error: "must be a URL such as http://localhost:4318" })
    .optional(),
  /** How long a stopping instance keeps serving, so that every gateway has seen it leave. */
  CASEBOOK_DRAIN_MS: z.coerce
    .number("must be a number of milliseconds")
    .min(0, "must not be negative")
    .default(1200),
  LOG_LEVEL: z
    .enum(["debug", "info", "warn", "error", "silent"], "must be debug, info, warn, error or silent")
    .default("info"),
});

/** An empty variable counts as unset. Values are never echoed: they may hold passwords. */
export function readSettings<Schema extends z.ZodType>(
  schema: Schema,
  env: NodeJS.ProcessEnv,
): z.output<Schema> {
  const result = schema.safeParse(Object.fromEntries(Object.entries(env).filter(([, value]) => value)));
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new Fixable(`${issue?.path.join(".")} ${issue?.message}.`);
}
