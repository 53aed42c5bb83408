// The process that builds one snapshot. builder.ts starts it.
import { Blobs } from "@casebook/platform/blobs";
import { openDb } from "@casebook/platform/db";
import { serveTask } from "@casebook/platform/tasks";
import { z } from "zod";
import { buildSnapshot } from "./snapshots.ts";

/** Postgres sorts every phrase before it sends the first. */
const TIMEOUT_MS = 15 * 60_000;

const order = z.object({
  databaseUrl: z.string(),
  blobs: z.string(),
  version: z.int(),
  recipe: z.object({ minUsers: z.int(), shards: z.int() }),
});

await serveTask(order, async ({ databaseUrl, blobs, version, recipe }) => {
  const db = openDb(databaseUrl, {
    connectionTimeoutMillis: 30_000,
    statement_timeout: TIMEOUT_MS,
    query_timeout: TIMEOUT_MS,
    idle_in_transaction_session_timeout: TIMEOUT_MS,
  });
  await buildSnapshot(db, await Blobs.open(blobs), version, recipe).finally(() => db.$client.end());
});
