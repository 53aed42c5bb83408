// The contract of the shortener: its routes, and the topic that clicks travel on.
import { page, paging, routesOf, type Topic } from "@casebook/platform/api";
import { z } from "zod";

const route = routesOf("shortener");

const MAX_URL_BYTES = 8192;
/** On an instance's own port, which is where the gateway sends them, short URLs are under this path. */
export const SHORT_PREFIX = "/~short";
export const CODE_PATTERN = "[\\w-]{1,64}";

const code = z
  .string()
  .regex(new RegExp(`^${CODE_PATTERN}$`), "must be 1 to 64 letters, digits, dashes or underscores");

/**
 * A target in plain ASCII is kept byte for byte. Any other cannot go in a header as it is, and becomes what
 * a browser would make of it, which leaves existing escapes alone.
 */
const url = z
  .string()
  .trim()
  .regex(/^https?:\/\/[^/\\]/i, { error: "must start with http:// or https://", abort: true })
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text) && URL.canParse(text), {
    error: "is not a valid URL",
    abort: true,
  })
  .overwrite((text) => (/^[!-[\]-~]+$/.test(text) || !URL.canParse(text) ? text : new URL(text).href))
  .max(MAX_URL_BYTES, `must be at most ${MAX_URL_BYTES} bytes`);

const expiresAt = z.iso
  .datetime({ offset: true, abort: true, error: "must be a time with a zone, such as 2030-01-31T12:00:00Z" })
  .refine((time) => Date.parse(time) < Date.UTC(9999, 0, 1), {
    abort: true,
    error: "must be before the year 9999",
  })
  .overwrite((time) => (Number.isNaN(Date.parse(time)) ? time : new Date(time).toISOString()))
  .nullable();

/** A permanent link answers 301, which browsers remember: later visits are faster, and are not counted. */
const permanent = z.boolean();

const newLink = z.strictObject({
  url,
  alias: code.optional(),
  expiresAt: expiresAt.default(null),
  permanent: permanent.default(false),
});
const linkChanges = z
  .strictObject({ url, expiresAt, permanent })
  .partial()
  .refine((changes) => Object.keys(changes).length > 0, "must hold url, expiresAt or permanent");
const link = z.object({
  code,
  shortUrl: z.string(),
  url: z.string(),
  expiresAt,
  permanent,
  createdAt: z.iso.datetime(),
});

const interval = z.enum(["minute", "hour", "day"]);
const stats = z.object({
  clicks: z.int(),
  visitors: z.int().describe("An estimate, with a standard error of 1.6%"),
  series: z.array(z.object({ start: z.iso.datetime(), clicks: z.int() })),
  referrers: z.array(z.object({ host: z.string(), clicks: z.int() })),
});

export type NewLink = z.output<typeof newLink>;
export type LinkChanges = z.output<typeof linkChanges>;
export type Link = z.output<typeof link>;
export type Interval = z.output<typeof interval>;
export type Stats = z.output<typeof stats>;

const oneLink = { path: "/links/:code", access: "user", params: z.object({ code }) } as const;

export const api = {
  createLink: route({
    method: "post",
    path: "/links",
    summary: "Shorten a URL. The answer is 200, not 201, if you already have this link",
    access: "user",
    idempotent: true,
    body: newLink,
    status: 201,
    response: link,
  }),
  listLinks: route({
    method: "get",
    path: "/links",
    summary: "List my links, newest first",
    access: "user",
    query: paging(code),
    response: page(link),
  }),
  getLink: route({ ...oneLink, method: "get", summary: "Show a link", response: link }),
  editLink: route({ ...oneLink, method: "patch", summary: "Edit a link", body: linkChanges, response: link }),
  deleteLink: route({ ...oneLink, method: "delete", summary: "Delete a link. Its code is never used again" }),
  getStats: route({
    ...oneLink,
    method: "get",
    path: "/links/:code/stats",
    summary: "Show a link's clicks",
    query: z.object({ interval: interval.default("hour") }),
    response: stats,
  }),
};

/** Clicks of one minute, as columns: click `i` is `codes[i]`, `visitors[i]` and `referrers[i]`. */
const clickBatch = z.object({
  minute: z.int().describe("Minutes since 1970"),
  codes: z.array(z.string()),
  visitors: z.array(z.number()).describe("HyperLogLog marks, from which no address can be recovered"),
  referrers: z.array(z.string()).describe("Host names; empty for a direct visit"),
});

export type ClickBatch = z.output<typeof clickBatch>;
export const clicksTopic: Topic<ClickBatch> = { name: "shortener.clicks", schema: clickBatch };
