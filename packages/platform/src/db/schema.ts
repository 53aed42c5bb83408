// The tables that every service shares, and reaches only through this package.
import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  check,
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
import type { AccessRule } from "../api/index.ts";
import { transactionId } from "./pool.ts";

export const platform = pgSchema("platform");

const moment = (name: string) => timestamp(name, { withTimezone: true }).notNull();

export const instances = platform.table("instances", {
  url: text().primaryKey(),
  service: text().notNull(),
  pid: integer().notNull(),
  seenAt: moment("seen_at"),
});

export const idWorkers = platform.table(
  "id_workers",
  {
    space: text().notNull(),
    worker: integer().notNull(),
    holder: uuid(),
    heldUntil: moment("held_until").default(sql`'-infinity'`),
    grantedUntil: bigint("granted_until", { mode: "number" }).notNull().default(0),
  },
  (table) => [primaryKey({ columns: [table.space, table.worker] })],
);

export const journal = platform.table(
  "journal",
  {
    source: text().notNull(),
    xid: transactionId().notNull().default(sql`pg_current_xact_id()`),
    created: boolean().notNull(),
    keys: text().array().notNull(),
    writtenAt: moment("written_at").defaultNow(),
  },
  (table) => [
    index("journal_changes").on(table.source, table.xid),
    index("journal_edits").on(table.source, table.xid).where(sql`not created`),
  ],
);

/** One row: the newest transaction whose changes have been trimmed from the journal. */
export const journalHorizon = platform.table("journal_horizon", { xid: transactionId().notNull() });

export const users = platform.table(
  "users",
  { id: bigint({ mode: "bigint" }).primaryKey(), handle: text().notNull() },
  (table) => [uniqueIndex("users_handle").on(sql`lower(${table.handle})`)],
);

export const apiKeys = platform.table(
  "api_keys",
  {
    id: bigint({ mode: "bigint" }).primaryKey(),
    userId: bigint("user_id", { mode: "bigint" }).notNull(),
    name: text().notNull(),
    hash: text().notNull().unique("api_keys_hash"),
    rules: json().$type<AccessRule[]>().notNull(),
    createdAt: moment("created_at").defaultNow(),
  },
  (table) => [index("api_keys_of_user").on(table.userId, table.id)],
);

export const revocations = platform.table(
  "revocations",
  { deviceId: text("device_id").primaryKey(), expiresAt: moment("expires_at") },
  (table) => [index("revocations_expiry").on(table.expiresAt)],
);

export const idempotencyKeys = platform.table(
  "idempotency_keys",
  {
    key: text().primaryKey(),
    bodyHash: text("body_hash").notNull(),
    result: json().notNull(),
    expiresAt: moment("expires_at").default(sql`now() + interval '1 day'`),
  },
  (table) => [index("idempotency_keys_expiry").on(table.expiresAt)],
);

/** Kept a day longer than the event log keeps events, so that nothing can be redelivered after its record. */
export const handledEvents = platform.table(
  "handled_events",
  {
    consumer: text().notNull(),
    eventId: uuid("event_id").notNull(),
    expiresAt: moment("expires_at").default(sql`now() + interval '8 days'`),
  },
  (table) => [
    primaryKey({ columns: [table.consumer, table.eventId] }),
    index("handled_events_expiry").on(table.expiresAt),
  ],
);

/** Events that have committed and are not yet known to be in the log. See events/outbox.ts. */
export const outbox = platform.table(
  "outbox",
  {
    service: text().notNull(),
    position: bigint({ mode: "number" }).notNull().generatedAlwaysAsIdentity(),
    topic: text().notNull(),
    key: text().notNull(),
    value: text().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.service, table.position] }),
    // The log's own limit. An event that it would refuse must fail its write, or it would block all behind it.
    check("outbox_event_size", sql`octet_length(key) + octet_length(value) <= 900000`),
  ],
);
