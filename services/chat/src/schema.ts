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
} from "drizzle-orm/pg-core";

export const chat = pgSchema("chat");

const id = (name: string) => bigint(name, { mode: "bigint" });
const time = (name: string) => timestamp(name, { withTimezone: true, precision: 3 });
const inThirtyDays = sql`now() + interval '30 days'`;

/** Whoever writes to a conversation first locks its row here, which holds its counters. */
export const conversations = chat.table(
  "conversations",
  {
    id: id("id").primaryKey(),
    title: text(),
    /** A group has an owner. A one-to-one conversation has its two users, the lower ID first. */
    ownerId: id("owner_id"),
    pair: id("pair").array(),
    /** Read from its log, and no longer through inboxes. It stays so if it shrinks. */
    large: boolean().notNull().default(false),
    size: integer().notNull().default(0),
    version: integer().notNull().default(0),
    seq: integer().notNull().default(0),
    /** The last message that offline members have been told of. */
    announced: integer().notNull().default(0),
    activeAt: time("active_at").notNull().defaultNow(),
  },
  (table) => [
    uniqueIndex("conversations_of_pair").on(table.pair).where(sql`pair is not null`),
    index("large_conversations").on(table.id).where(sql`large`),
  ],
);

export const members = chat.table(
  "members",
  {
    conversationId: id("conversation_id").notNull(),
    userId: id("user_id").notNull(),
    delivered: integer().notNull(),
    read: integer().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.conversationId, table.userId] }),
    index("conversations_of_user").on(table.userId, table.conversationId),
  ],
);

/** Every conversation's log. Each key starts with the conversation, so the table can be partitioned by it. */
export const entries = chat.table(
  "entries",
  {
    conversationId: id("conversation_id").notNull(),
    userId: id("user_id").notNull(),
    at: time("at").notNull(),
    version: integer().notNull(),
    /** A message's number, which its edits and its delete share. */
    seq: integer(),
    type: text({ enum: ["message", "edit", "delete", "join", "leave"] }).notNull(),
    clientId: text("client_id"),
    /** As it was sent: a device that catches up after its user was removed must not see later edits. */
    text: text(),
    /** A message's latest text, if it was edited, and its present text as search compares it. */
    edited: text(),
    folded: text(),
    members: json().$type<string[]>(),
  },
  (table) => [
    primaryKey({ columns: [table.conversationId, table.version] }),
    index("entries_of_message").on(table.conversationId, table.seq),
    uniqueIndex("entries_of_client").on(table.conversationId, table.userId, table.clientId, table.type),
  ],
);

/** How many entries each user's inbox has had. */
export const inboxes = chat.table("inboxes", {
  userId: id("user_id").primaryKey(),
  position: bigint({ mode: "number" }).notNull(),
});

/** Stands for the `count` entries of an inbox that end at `position`, and of a log that end at `version`. */
export const pointers = chat.table(
  "pointers",
  {
    userId: id("user_id").notNull(),
    position: bigint({ mode: "number" }).notNull(),
    conversationId: id("conversation_id").notNull(),
    expiresAt: time("expires_at").notNull().default(inThirtyDays),
    version: integer().notNull(),
    count: integer().notNull(),
    /** Whether what comes after is to be read from the conversation's log. */
    follow: boolean().notNull(),
    /** A receipt concerns few members, so it is in their inboxes and in no log. */
    receipt: json(),
  },
  (table) => [
    primaryKey({ columns: [table.userId, table.position] }),
    index("pointers_by_age").using("brin", table.expiresAt).with({ autosummarize: true }),
  ],
);

/** Each device's last heartbeat. */
export const heartbeats = chat.table(
  "heartbeats",
  {
    userId: id("user_id").notNull(),
    deviceId: id("device_id").notNull(),
    seenAt: time("seen_at").notNull().defaultNow(),
    onlineUntil: time("online_until").notNull(),
    /** From a beat until the device's departure has been dealt with. */
    present: boolean().notNull().default(false),
    expiresAt: time("expires_at").notNull().default(inThirtyDays),
  },
  (table) => [
    primaryKey({ columns: [table.userId, table.deviceId] }),
    index("present_devices").on(table.userId).where(sql`present`),
  ],
);
