// Asks Postgres, Redis and the event log for their own running totals.
import type { Db } from "@casebook/platform/db";
import type { Events } from "@casebook/platform/events";
import { infoOf, type Redis } from "@casebook/platform/redis";
import { sql } from "drizzle-orm";
import type { MapState, ServerState } from "./api.ts";
import type { Totals } from "./scrape.ts";

export interface Probe extends Pick<ServerState, "name" | "title"> {
  read(): Promise<{ totals: Totals; bytes?: number; topics?: MapState["topics"] }>;
}

export const serverProbes = (db: Db, redis: Redis, events: Events): Probe[] => [
  {
    name: "postgres",
    title: "Postgres",
    async read() {
      const { rows } = await db.execute<Totals>(sql`
        select (xact_commit + xact_rollback)::float8 as operations, blks_hit::float8 as hits,
          blks_read::float8 as misses
        from pg_stat_database where datname = current_database()`);
      return { totals: rows[0] ?? {} };
    },
  },
  {
    name: "redis",
    title: "Redis",
    async read() {
      const primaries = await infoOf(redis, "stats", "memory");
      const field = (name: string) =>
        primaries.reduce(
          (sum, info) => sum + Number(new RegExp(`^${name}:(\\d+)`, "m").exec(info)?.[1] ?? 0),
          0,
        );
      return {
        totals: {
          operations: field("total_commands_processed"),
          hits: field("keyspace_hits"),
          misses: field("keyspace_misses"),
        },
        bytes: field("used_memory"),
      };
    },
  },
  {
    name: "events",
    title: events.kind === "kafka" ? "Kafka" : "Redis Streams",
    async read() {
      const topics = (await events.topics()).sort((a, b) => a.name.localeCompare(b.name));
      return { totals: { operations: topics.reduce((all, { published }) => all + published, 0) }, topics };
    },
  },
];
