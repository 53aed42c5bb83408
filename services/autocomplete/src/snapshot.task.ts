// The process that builds one snapshot. builder.ts starts it.
import { Blobs } from "@casebook/platform/blobs";
import { openDb, PATIENT } from "@casebook/platform/db";
import { serveTask } from "@casebook/platform/tasks";
import { z } from "zod";
import { buildSnapshot } from "./snapshots.ts";

const order = z.object({
  databaseUrl: z.string(),
  blobs: z.string(),
  version: z.int(),
  recipe: z.object({ minUsers: z.int(), shards: z.int() }),
});

await serveTask(order, async ({ databaseUrl, blobs, version, recipe }) => {
  const db = openDb(databaseUrl, PATIENT);
  await buildSnapshot(db, await Blobs.open(blobs), version, recipe).finally(() => db.$client.end());
});
