import { sql } from "drizzle-orm";
import {
  bigint,
  doublePrecision,
  index,
  integer,
  json,
  pgSchema,
  primaryKey,
  text,
  timestamp,
  uuid,
} from "drizzle-orm/pg-core";

export const autocomplete = pgSchema("autocomplete");

const moment = (name: string) => timestamp(name, { withTimezone: true });
const number = (name: string) => bigint(name, { mode: "number" }).notNull();

/** One row for each user who has searched for a phrase lately, however often. See counts.ts. */
export const votes = autocomplete.table(
  "votes",
  {
    key: text().notNull(),
    voter: text().notNull(),
    text: text().notNull(),
    minute: integer().notNull(),
    expiresAt: moment("expires_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.key, table.voter] }),
    index("votes_recent").on(table.key, table.minute),
    index("votes_expiry").on(table.expiresAt),
  ],
);

/** The votes, summed by day and spelling. A key starts with its locale. */
export const counts = autocomplete.table(
  "counts",
  {
    key: text().notNull(),
    day: integer().notNull(),
    text: text().notNull(),
    users: integer().notNull(),
    expiresAt: moment("expires_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.key, table.day, table.text] }),
    index("counts_expiry").on(table.expiresAt),
  ],
);

/** What one instance's sketch found heaviest in one minute and locale. */
export const heaviest = autocomplete.table("heaviest", {
  id: uuid().primaryKey(),
  minute: integer().notNull(),
  locale: text().notNull(),
  keys: json().notNull(),
  expiresAt: moment("expires_at").notNull().default(sql`now() + interval '15 minutes'`),
});

export const imports = autocomplete.table("imports", {
  id: uuid().primaryKey().defaultRandom(),
  position: number("position").generatedAlwaysAsIdentity(),
  name: text().notNull(),
  locale: text().notNull(),
  /** Null until it is committed. From then on it does not expire. */
  rows: integer(),
  createdAt: moment("created_at").notNull().defaultNow(),
  expiresAt: moment("expires_at").default(sql`now() + interval '1 day'`),
});

/** A thousand phrases or so to a row, as columns: only the builder reads them, and it reads them all. */
export const parts = autocomplete.table(
  "parts",
  {
    importId: uuid("import_id")
      .notNull()
      .references(() => imports.id, { onDelete: "cascade" }),
    number: integer().notNull(),
    size: integer().notNull(),
    keys: text().array().notNull(),
    texts: text().array().notNull(),
    counts: doublePrecision().array().notNull(),
  },
  (table) => [primaryKey({ columns: [table.importId, table.number] })],
);

export const blocked = autocomplete.table("blocked", {
  folded: text().primaryKey(),
  text: text().notNull(),
});

export const snapshots = autocomplete.table("snapshots", {
  version: number("version").primaryKey(),
  blob: text().notNull(),
  bytes: number("bytes"),
  sha256: text().notNull(),
  phrases: integer().notNull(),
  builtAt: moment("built_at").notNull().defaultNow(),
});

/** One row, made by a migration: what every instance should be serving. */
export const control = autocomplete.table("control", {
  /** Raised by each change to the blocklist. */
  blocklist: number("blocklist").default(0),
  /** The snapshot version that was last asked for. */
  wanted: number("wanted").default(0),
  askedAt: moment("asked_at").notNull().defaultNow(),
  /** Until then, some instance is building it. */
  heldUntil: moment("held_until").notNull().default(sql`'-infinity'`),
  failure: text(),
});

/** What each instance is serving. */
export const replicas = autocomplete.table("replicas", {
  id: uuid().primaryKey(),
  blocklist: number("blocklist"),
  snapshot: number("snapshot"),
  expiresAt: moment("expires_at").notNull(),
});
