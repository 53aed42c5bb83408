import { transactionId } from "@casebook/platform/db";
import type { User } from "@casebook/platform/identity";
import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, json, pgSchema, primaryKey, text } from "drizzle-orm/pg-core";

export const feed = pgSchema("feed");

const id = (name: string) => bigint(name, { mode: "bigint" }).notNull();

/** Every write locks and updates the rows of the users it concerns, which takes them out of the cache. */
export const people = feed.table("people", {
  id: id("id").primaryKey(),
  followers: integer().notNull().default(0),
  /** Set by an operator. Their posts are then pulled, however few follow them. */
  alwaysPulled: boolean("always_pulled").notNull().default(false),
  /** Rises whenever they follow, mute or block, or undo that. A timeline is built for one version. */
  version: integer().notNull().default(0),
  changedBy: transactionId("changed_by").notNull().default(sql`pg_current_xact_id()`),
});

export const posts = feed.table(
  "posts",
  {
    id: id("id").primaryKey(),
    authorId: id("author_id"),
    likes: integer().notNull().default(0),
    /** Settled when the post is made, so that nothing has to move when its author crosses the threshold. */
    pushed: boolean().notNull(),
    /** Null once the post is deleted. The row stays, so that the cache can remember that. */
    text: text(),
    mentions: json().$type<User[]>(),
  },
  (table) => [index("posts_of_author").on(table.authorId, table.id).where(sql`text is not null`)],
);

const ties = (name: string) =>
  feed.table(name, { userId: id("user_id"), otherId: id("other_id") }, (table) => [
    primaryKey({ columns: [table.userId, table.otherId] }),
    index(`${name}_reversed`).on(table.otherId, table.userId),
  ]);

export const follows = ties("follows");
export const mutes = ties("mutes");
export const blocks = ties("blocks");

const marks = (name: string) =>
  feed.table(name, { userId: id("user_id"), postId: id("post_id") }, (table) => [
    primaryKey({ columns: [table.userId, table.postId] }),
  ]);

export const likes = marks("likes");
export const mentions = marks("mentions");

/** The pushed posts that have yet to reach every timeline. */
export const pending = feed.table("pending", {
  postId: id("post_id").primaryKey(),
  authorId: id("author_id"),
});

/** Everyone who has ever had a post pulled, with the first such post. */
export const celebrities = feed.table(
  "celebrities",
  { id: id("id").primaryKey(), sinceId: id("since_id") },
  (table) => [index("celebrities_since").on(table.sinceId)],
);

/** One row, made by a migration. */
export const clock = feed.table("clock", {
  lastId: id("last_id").default(sql`0`),
  /** The last ID of the last batch that held a pulled post. */
  lastPulledId: id("last_pulled_id").default(sql`0`),
  /** Which Redis holds the timelines, and how many have. See generation.ts. */
  redis: text().notNull().default(""),
  redisChanges: integer("redis_changes").notNull().default(0),
});
