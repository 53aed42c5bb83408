import { bytea } from "@casebook/platform/db";
import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  index,
  integer,
  json,
  pgSchema,
  primaryKey,
  text,
  timestamp,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";
import type { Chunking } from "./api.ts";

export const drive = pgSchema("drive");

const id = (name: string) => bigint(name, { mode: "bigint" });
const amount = (name: string) => bigint(name, { mode: "number" });
const time = (name: string) => timestamp(name, { withTimezone: true, precision: 3 });

export const namespaces = drive.table(
  "namespaces",
  {
    /** Random, so that a reset or restored server never gives one out again. */
    id: id("id").primaryKey(),
    ownerId: id("owner_id").notNull(),
    name: text().notNull(),
    /** It never changes, so that everyone cuts the same bytes into the same blocks. */
    chunking: json().$type<Chunking>().notNull(),
    /** Encrypts its blocks, which are useless without this table. */
    key: bytea().notNull(),
    /** The last version. */
    position: amount("position").notNull().default(0),
    /** The sizes of its present files, and what it takes to store, with its history. */
    usedBytes: amount("used_bytes").notNull().default(0),
    storedBytes: amount("stored_bytes").notNull().default(0),
    tidyAt: time("tidy_at").notNull().default(sql`now() + interval '1 day'`),
  },
  (table) => [
    uniqueIndex("namespaces_of_owner").on(table.ownerId, table.name),
    index("namespaces_to_tidy").on(table.tidyAt),
  ],
);

export const members = drive.table(
  "members",
  {
    namespaceId: id("namespace_id").notNull(),
    userId: id("user_id").notNull(),
    role: text({ enum: ["reader", "writer"] }).notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.namespaceId, table.userId] }),
    index("namespaces_of_member").on(table.userId),
  ],
);

/** Only for users whose quota is not the default. */
export const quotas = drive.table("quotas", {
  userId: id("user_id").primaryKey(),
  bytes: amount("bytes").notNull(),
});

export const devices = drive.table(
  "devices",
  {
    userId: id("user_id").notNull(),
    id: uuid().notNull(),
    name: text().notNull(),
    seenAt: time("seen_at").notNull().defaultNow(),
    expiresAt: time("expires_at").notNull().default(sql`now() + interval '1 year'`),
  },
  (table) => [primaryKey({ columns: [table.userId, table.id] })],
);

/** What each path has been. Only `replaced_at` ever changes; a path's present version is the one without it. */
export const versions = drive.table(
  "versions",
  {
    namespaceId: id("namespace_id").notNull(),
    version: amount("version").notNull(),
    size: amount("size").notNull(),
    userId: id("user_id").notNull(),
    modifiedAt: time("modified_at").notNull(),
    createdAt: time("created_at").notNull(),
    replacedAt: time("replaced_at"),
    deviceId: uuid("device_id"),
    executable: boolean().notNull(),
    path: text().notNull(),
    kind: text({ enum: ["file", "folder", "deleted"] }).notNull(),
    hash: text().notNull(),
    /** A packed BlockList. */
    blocks: bytea().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.namespaceId, table.version] }),
    index("versions_of_path").on(table.namespaceId, table.path, table.version),
  ],
);

/** One entry for each commit: the last version that it made, and a random ID that no other history shares. */
export const journal = drive.table(
  "journal",
  {
    namespaceId: id("namespace_id").notNull(),
    position: amount("position").notNull(),
    createdAt: time("created_at").notNull().defaultNow(),
    nonce: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.namespaceId, table.position] })],
);

/** Where each block is: `length` sealed bytes at `start` in a pack, which is one blob. */
export const blocks = drive.table(
  "blocks",
  {
    namespaceId: id("namespace_id").notNull(),
    /** When it was last stored, asked about or read, to within an hour. */
    usedAt: time("used_at").notNull().defaultNow(),
    pack: uuid().notNull(),
    start: integer().notNull(),
    length: integer().notNull(),
    size: integer().notNull(),
    cold: boolean().notNull().default(false),
    /** It failed a read, and counts as missing until it passes one or is sent again. */
    damaged: boolean().notNull().default(false),
    hash: bytea().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.namespaceId, table.hash] }),
    index("blocks_of_pack").on(table.pack),
    index("blocks_damaged").on(table.namespaceId).where(sql`damaged`),
  ],
);
