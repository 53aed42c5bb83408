import { bytea, jobColumns } from "@casebook/platform/db";
import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  doublePrecision,
  index,
  integer,
  json,
  jsonb,
  pgSchema,
  primaryKey,
  text,
  timestamp,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";
import type { Channel, Delivery, Step, Subscription } from "./api.ts";
import type { Draft } from "./post.ts";

export const notifications = pgSchema("notifications");

const id = (name: string) => bigint(name, { mode: "bigint" });
const moment = (name: string) => timestamp(name, { withTimezone: true });
const expiresIn = (interval: string) =>
  moment("expires_at")
    .notNull()
    .default(sql.raw(`now() + interval '${interval}'`));
const channel = () => text().$type<Channel>().notNull();
const KEPT = "90 days";

/** What has been sent. A user's inbox is their messages, by `seq`. */
export const messages = notifications.table(
  "messages",
  {
    id: uuid().primaryKey(),
    userId: id("user_id").notNull(),
    /** Null for a verification code, which must be read only at the address that it proves. */
    seq: bigint({ mode: "number" }),
    senderId: id("sender_id"),
    kind: text().notNull(),
    subject: text().notNull(),
    body: text().notNull(),
    url: text(),
    /** Those that were asked for. One with no row in `deliveries` had no address. */
    channels: text().array().$type<Channel[]>().notNull(),
    sentAt: moment("sent_at").notNull().defaultNow(),
    openedAt: moment("opened_at"),
    clickedAt: moment("clicked_at"),
    expiresAt: expiresIn(KEPT),
  },
  (table) => [
    uniqueIndex("messages_inbox").on(table.userId, table.seq),
    index("messages_expiry").on(table.expiresAt),
  ],
);

/** One row for each user, locked while a message is added. It numbers the inbox, and is the rate limit's bucket. */
export const inboxes = notifications.table("inboxes", {
  userId: id("user_id").primaryKey(),
  lastSeq: bigint("last_seq", { mode: "number" }).notNull(),
  tokens: doublePrecision().notNull(),
  filledAt: moment("filled_at").notNull().defaultNow(),
  /** How many tokens the latest batch got, which its statement reads back. */
  granted: integer().notNull(),
});

/** One message on its way to one address. */
export const deliveries = notifications.table(
  "deliveries",
  {
    id: uuid().primaryKey(),
    messageId: uuid("message_id").notNull(),
    userId: id("user_id").notNull(),
    contactId: id("contact_id").notNull(),
    channel: channel(),
    state: text().$type<Delivery["state"]>().notNull().default("queued"),
    failures: integer().notNull().default(0),
    /** What has happened since it was queued. */
    history: jsonb().$type<Step[]>().notNull().default([]),
    ...jobColumns(),
    expiresAt: expiresIn(KEPT),
  },
  (table) => [
    index("deliveries_due").on(table.channel, table.dueAt).where(sql`due_at is not null`),
    index("deliveries_of_message").on(table.messageId),
    index("deliveries_waiting").on(table.userId).where(sql`state = 'waiting'`),
    index("deliveries_dead").on(table.id).where(sql`state = 'dead'`),
    index("deliveries_expiry").on(table.expiresAt),
  ],
);

/** What is yet to be sent. A row leaves in the transaction that makes it a message. */
export const schedules = notifications.table(
  "schedules",
  { id: uuid().primaryKey(), sendAt: moment("send_at").notNull(), draft: json().$type<Draft>().notNull() },
  (table) => [index("schedules_by_time").on(table.sendAt, table.id)],
);

export const contacts = notifications.table(
  "contacts",
  {
    id: id("id").primaryKey().generatedAlwaysAsIdentity(),
    userId: id("user_id").notNull(),
    channel: channel(),
    address: text().notNull(),
    keys: json().$type<Subscription["keys"]>(),
    verified: boolean().notNull(),
    /** Anyone can prove any address to a sandbox, so such a proof is worth nothing with a real provider. */
    sandboxed: boolean().notNull(),
  },
  (table) => [uniqueIndex("contacts_of_user").on(table.userId, table.address)],
);

/** The codes of the last hour. A row outlasts its contact, so that it goes on counting towards the limits. */
export const codes = notifications.table(
  "codes",
  {
    id: id("id").primaryKey().generatedAlwaysAsIdentity(),
    contactId: id("contact_id").notNull(),
    userId: id("user_id").notNull(),
    address: text().notNull(),
    code: text().notNull(),
    guesses: integer().notNull().default(0),
    expiresAt: expiresIn("1 hour"),
  },
  (table) => [index("codes_of_user").on(table.userId), index("codes_of_address").on(table.address)],
);

export const optOuts = notifications.table(
  "opt_outs",
  { userId: id("user_id").notNull(), channel: channel(), kind: text().notNull() },
  (table) => [primaryKey({ columns: [table.userId, table.channel, table.kind] })],
);

export const quietHours = notifications.table("quiet_hours", {
  userId: id("user_id").primaryKey(),
  from: text("starts").notNull(),
  until: text("ends").notNull(),
  timeZone: text("time_zone").notNull(),
});

export const templates = notifications.table("templates", {
  name: text().primaryKey(),
  subject: text().notNull(),
  body: text().notNull(),
});

/** Users whose API keys may notify others. */
export const senders = notifications.table("senders", { userId: id("user_id").primaryKey() });

/** The last message of each conversation that a user has been told of. Kept longer than the log keeps events. */
export const told = notifications.table(
  "told",
  {
    userId: id("user_id").notNull(),
    conversationId: id("conversation_id").notNull(),
    seq: bigint({ mode: "number" }).notNull(),
    expiresAt: expiresIn("8 days"),
  },
  (table) => [
    primaryKey({ columns: [table.userId, table.conversationId] }),
    index("told_expiry").on(table.expiresAt),
  ],
);

/** One row, made by a migration. Subscriptions and links that are out in the world depend on it. */
export const keys = notifications.table("keys", { vapid: bytea().notNull(), links: bytea().notNull() });

/** What the sandboxes have accepted. */
export const received = notifications.table(
  "received",
  {
    id: id("id").primaryKey().generatedAlwaysAsIdentity(),
    /** Whose delivery it was, and so who may read it. */
    userId: id("user_id"),
    channel: channel(),
    address: text().notNull(),
    deliveryId: uuid("delivery_id").notNull(),
    subject: text().notNull(),
    text: text().notNull(),
    raw: text().notNull(),
    at: moment("at").notNull().defaultNow(),
    expiresAt: expiresIn("1 day"),
  },
  (table) => [
    index("received_of_user").on(table.userId, table.id),
    index("received_expiry").on(table.expiresAt),
  ],
);

export const faults = notifications.table("faults", {
  address: text().primaryKey(),
  failureRate: doublePrecision("failure_rate").notNull(),
  permanent: boolean().notNull(),
  retryAfterSeconds: integer("retry_after_seconds"),
});
