import { bytea, jobColumns } from "@casebook/platform/db";
import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  index,
  integer,
  jsonb,
  pgSchema,
  primaryKey,
  text,
  timestamp,
} from "drizzle-orm/pg-core";
import type { Crawl, Outcome } from "./api.ts";

export const search = pgSchema("search");

const moment = (name: string) => timestamp(name, { withTimezone: true });
const number = (name: string) => bigint(name, { mode: "number" });

export const crawls = search.table(
  "crawls",
  {
    id: number("id").primaryKey().generatedAlwaysAsIdentity(),
    urls: text().array().notNull(),
    scope: text().array().notNull(),
    allowPrivate: text("allow_private").array().notNull(),
    maxPages: integer("max_pages").notNull(),
    maxDepth: integer("max_depth").notNull(),
    delayMs: integer("delay_ms").notNull(),
    startedAt: moment("started_at").notNull().defaultNow(),
    deadline: moment("deadline").notNull(),
    pages: integer().notNull().default(0),
    found: integer().notNull().default(0),
    outcomes: jsonb().$type<Crawl["outcomes"]>().notNull().default({}),
    endedBy: text("ended_by").$type<NonNullable<Crawl["endedBy"]>>(),
    /** The last document when it ended. It is searchable once the segments reach this. */
    through: number("through"),
    expiresAt: moment("expires_at").notNull().default(sql`now() + interval '30 days'`),
  },
  (table) => [
    index("crawls_running").on(table.deadline).where(sql`ended_by is null`),
    index("crawls_through").on(table.through),
  ],
);

/** Every URL that a crawl has found. Those with no outcome yet are its queues. See crawler/frontier.ts. */
export const frontier = search.table(
  "frontier",
  {
    crawlId: number("crawl_id").notNull(),
    url: text().notNull(),
    host: text().notNull(),
    priority: integer().notNull(),
    position: number("position").notNull().generatedAlwaysAsIdentity(),
    depth: integer().notNull(),
    isSitemap: boolean("is_sitemap").notNull().default(false),
    redirects: integer().notNull().default(0),
    attempts: integer().notNull().default(0),
    outcome: text().$type<Outcome>(),
    reason: text(),
    expiresAt: moment("expires_at").notNull().default(sql`now() + interval '2 days'`),
  },
  (table) => [
    primaryKey({ columns: [table.crawlId, table.url] }),
    index("frontier_queues")
      .on(table.crawlId, table.host, table.priority, table.position)
      .where(sql`outcome is null`),
    index("frontier_expiry").on(table.expiresAt),
  ],
);

/** Whoever leases a host is the only one to send it requests, for any crawl. */
export const hosts = search.table("hosts", { host: text().primaryKey(), ...jobColumns() }, (table) => [
  index("hosts_due").on(table.dueAt).where(sql`due_at is not null`),
]);

/** What each URL held when it was last fetched. */
export const pages = search.table(
  "pages",
  {
    url: text().primaryKey(),
    origin: text().notNull(),
    depth: integer().notNull(),
    hash: bytea().notNull(),
    etag: text(),
    lastModified: text("last_modified"),
    robotsTag: text("robots_tag"),
  },
  (table) => [index("pages_origin").on(table.origin), index("pages_hash").on(table.hash)],
);

/** One row for each different content, however many URLs have it. IDs commit in order. See crawler/pages.ts. */
export const documents = search.table(
  "documents",
  {
    id: number("id").primaryKey().generatedAlwaysAsIdentity(),
    /** Null once no page has this content. */
    hash: bytea().unique(),
    url: text().notNull(),
    title: text().notNull(),
    text: text().notNull(),
    /** Where the page lies as it was sent: a blob, and a range of it. */
    pack: text().notNull(),
    start: integer().notNull(),
    bytes: integer().notNull(),
    contentType: text("content_type").notNull(),
    storedAt: moment("stored_at").notNull().defaultNow(),
    /** It is dropped from results once the segments reach this ID, and so hold what replaced it. */
    droppedAfter: number("dropped_after"),
  },
  (table) => [
    index("documents_dropped").on(table.id, table.droppedAfter).where(sql`dropped_after is not null`),
    index("documents_pack").on(table.pack),
  ],
);

/** Each holds the documents with IDs above `after` and up to `through`. Together they leave no gap. */
export const segments = search.table("segments", {
  after: number("after").primaryKey(),
  through: number("through").notNull(),
  blob: text().notNull(),
  bytes: number("bytes").notNull(),
  sha256: text().notNull(),
  documents: integer().notNull(),
  /** To be built again: it is damaged, or the operator has asked. */
  condemned: boolean().notNull().default(false),
});

/** Two rows, made by a migration: adding segments and merging them, which can go on side by side. */
export const chores = search.table("chores", {
  name: text().$type<"add" | "merge">().primaryKey(),
  ...jobColumns(),
  /** The control's `layout` when there was last nothing to merge. */
  settledAt: number("settled_at").notNull().default(0),
  failure: text(),
});

/** One row, made by a migration. */
export const control = search.table("control", {
  /** Raised by each change to what can be found. */
  version: number("version").notNull().default(0),
  /** Raised by those, and by each change to how it lies in segments. */
  layout: number("layout").notNull().default(0),
});
