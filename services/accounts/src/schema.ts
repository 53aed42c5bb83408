import { bigint, boolean, index, integer, pgSchema, text, timestamp } from "drizzle-orm/pg-core";

export const accounts = pgSchema("accounts");

const expiresAt = () => timestamp("expires_at", { withTimezone: true }).notNull();

export const users = accounts.table("users", {
  id: bigint({ mode: "bigint" }).primaryKey(),
  handle: text().notNull(),
  /** Null for a demo user, whom no password opens. */
  passwordHash: text("password_hash"),
});

/** Every handle in lower case, and every phone number in E.164. */
export const names = accounts.table(
  "names",
  { name: text().primaryKey(), userId: bigint("user_id", { mode: "bigint" }).notNull() },
  (table) => [index("names_of_user").on(table.userId)],
);

export const signIns = accounts.table(
  "sign_ins",
  {
    deviceId: bigint("device_id", { mode: "bigint" }).primaryKey(),
    userId: bigint("user_id", { mode: "bigint" }).notNull(),
    device: text().notNull(),
    at: timestamp({ withTimezone: true }).notNull().defaultNow(),
    /** Whether its event has been raised. */
    reported: boolean().notNull().default(false),
  },
  (table) => [index("sign_ins_of_user").on(table.userId, table.at)],
);

export const devices = accounts.table(
  "devices",
  {
    id: bigint({ mode: "bigint" }).primaryKey(),
    userId: bigint("user_id", { mode: "bigint" })
      .notNull()
      .references(() => users.id),
    name: text().notNull(),
    signedInAt: timestamp("signed_in_at", { withTimezone: true }).notNull().defaultNow(),
    expiresAt: expiresAt(),
  },
  (table) => [
    index("devices_of_user").on(table.userId, table.id),
    index("devices_expiry").on(table.expiresAt),
  ],
);

export const guesses = accounts.table(
  "guesses",
  { key: text().primaryKey(), count: integer().notNull(), expiresAt: expiresAt() },
  (table) => [index("guesses_expiry").on(table.expiresAt)],
);

export const signInLinks = accounts.table("sign_in_links", {
  codeHash: text("code_hash").primaryKey(),
  expiresAt: expiresAt(),
});
