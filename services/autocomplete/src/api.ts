// The contract of autocomplete: its routes, and the topic that queries travel on.
import { page, paging, routesOf, type Topic, text } from "@casebook/platform/api";
import { z } from "zod";

const route = routesOf("autocomplete");

/** Of a phrase or a prefix, in UTF-16 units. */
export const MAX_LENGTH = 256;
export const MAX_COUNT = 1e12;
/** With parts of 64 KB, about 100M phrases. */
const MAX_PARTS = 100_000;

const languages = new Intl.DisplayNames("en", { type: "language", fallback: "none" });

/** Only the language is kept, so that a browser's `en-GB` can be passed as it is. */
export const locale = z
  .string()
  .overwrite((tag) => tag.replace(/[-_].*/s, "").toLowerCase())
  .refine(
    (language) => /^[a-z]{2,3}$/.test(language) && languages.of(language),
    "must be a language tag such as en, de or zh-CN",
  )
  .default("en");

/** Decoders put U+FFFD where they met half of a character. */
const isWhole = (value: string) => !/[\p{Cs}\ufffd]/u.test(value);
const WHOLE_RULE = "must not contain half of a character, such as an emoji cut in two";

const prefix = z
  .string()
  .max(MAX_LENGTH, `must be at most ${MAX_LENGTH} characters`)
  .refine(isWhole, WHOLE_RULE);
/** Measured in the form in which it is stored, which for a few Indic and Hebrew letters is longer. */
const phrase = z
  .string()
  .refine(isWhole, { error: WHOLE_RULE, abort: true })
  .normalize("NFC")
  .pipe(text(MAX_LENGTH));

/** The whole list comes at once, so `next` is always null. */
const ranking = (score: string) => page(z.object({ text: z.string(), score: z.number().describe(score) }));

const COUNT_RULE = `must be a whole number from 0 to ${MAX_COUNT}`;
const counted = z.strictObject({
  text: phrase,
  count: z.int(COUNT_RULE).min(0, COUNT_RULE).max(MAX_COUNT, COUNT_RULE).default(1),
});
const importId = z.uuid("must be the ID of an import");
const anImport = z.object({
  id: importId,
  name: z.string(),
  locale: z.string(),
  rows: z.int().nullable().describe("Null until it is committed"),
  createdAt: z.iso.datetime(),
});
const PART_RULE = `must be a whole number from 0 to ${MAX_PARTS}`;
const partNumber = z.coerce
  .number<number>(PART_RULE)
  .int(PART_RULE)
  .min(0, PART_RULE)
  .max(MAX_PARTS, PART_RULE);

const pending = z.object({ version: z.int().describe("The change is live once this version is served") });
const status = z.object({
  wanted: z.int(),
  served: z.int().describe("The oldest version that any instance is serving"),
  failure: z.string().nullable().describe("Why the last build failed, if it did"),
  latest: z
    .object({ version: z.int(), phrases: z.int(), bytes: z.int(), builtAt: z.iso.datetime() })
    .nullable(),
});

export type Ranking = z.output<ReturnType<typeof ranking>>;
export type Counted = z.output<typeof counted>;
export type Import = z.output<typeof anImport>;
export type Status = z.output<typeof status>;

const blocklist = { path: "/blocklist", access: "operator" } as const;
const oneImport = { path: "/imports/:id", access: "operator", params: z.object({ id: importId }) } as const;

export const api = {
  suggest: route({
    method: "get",
    path: "/suggestions",
    summary: "The ten best phrases that start with q. An empty q gets the best of all",
    access: "public",
    query: z.object({ q: prefix, locale }),
    response: ranking(
      "Its imported count plus its users, recent ones weighing more; or its pace, if it trends",
    ),
  }),
  recordQuery: route({
    method: "post",
    path: "/queries",
    summary: "Say that I searched for this",
    access: "user",
    body: z.strictObject({ text: phrase, locale }),
  }),
  trending: route({
    method: "get",
    path: "/trending",
    summary: "The hundred phrases that most users searched for in the last ten minutes",
    access: "public",
    query: z.object({ locale }),
    response: ranking("How many users; an estimate once there are dozens"),
  }),

  block: route({
    ...blocklist,
    method: "post",
    summary: "Hide a phrase in every locale. It is gone from every instance when this answers",
    body: z.strictObject({ text: phrase }),
  }),
  unblock: route({
    ...blocklist,
    method: "delete",
    summary: "Show a phrase again",
    query: z.object({ text: phrase }),
  }),
  listBlocked: route({
    ...blocklist,
    method: "get",
    summary: "List the hidden phrases",
    query: paging(phrase),
    response: page(z.object({ text: z.string() })),
  }),

  beginImport: route({
    method: "post",
    path: "/imports",
    summary: "Begin an import. Nothing of it shows until it is committed",
    access: "operator",
    body: z.strictObject({ name: text(255), locale }),
    status: 201,
    response: anImport,
  }),
  putPart: route({
    ...oneImport,
    method: "put",
    path: "/imports/:id/parts/:number",
    summary: "Send a part of an import, or send it again",
    params: z.object({ id: importId, number: partNumber }),
    body: z.strictObject({ phrases: z.array(counted) }),
  }),
  commitImport: route({
    ...oneImport,
    method: "post",
    path: "/imports/:id/commit",
    summary: "Add all the parts at once, if there are this many",
    body: z.strictObject({ parts: partNumber }),
    response: pending,
  }),
  deleteImport: route({ ...oneImport, method: "delete", summary: "Take an import back", response: pending }),
  listImports: route({
    method: "get",
    path: "/imports",
    summary: "List the imports, newest first",
    access: "operator",
    query: paging(z.string().regex(/^\d{1,15}$/, "must come from the page before")),
    response: page(anImport),
  }),

  rebuild: route({
    method: "post",
    path: "/snapshots",
    summary: "Ask for a new snapshot now",
    access: "operator",
    status: 202,
    response: pending,
  }),
  status: route({
    method: "get",
    path: "/status",
    summary: "Show which snapshot is wanted, built and served",
    access: "operator",
    response: status,
  }),
};

const queryBatch = z.object({
  minute: z.int().describe("Minutes since 1970"),
  queries: z.array(
    z.object({
      locale: z.string(),
      text: z.string(),
      voter: z
        .string()
        .describe("The same for one user and one phrase, and says nothing else about the user"),
    }),
  ),
});

export type QueryBatch = z.output<typeof queryBatch>;
export const queriesTopic: Topic<QueryBatch> = { name: "autocomplete.queries", schema: queryBatch };
