// The process that builds one segment. indexer.ts starts it.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Blobs } from "@casebook/platform/blobs";
import { openDb, PATIENT } from "@casebook/platform/db";
import { serveTask } from "@casebook/platform/tasks";
import { z } from "zod";
import { clearLitter } from "./litter.ts";
import { writeSegment } from "./segments.ts";

const order = z.object({
  databaseUrl: z.string(),
  blobs: z.string(),
  plan: z.object({ after: z.int(), through: z.int(), replaces: z.array(z.string()) }),
});

const directory = mkdtempSync(join(tmpdir(), "casebook-sort-"));
process
  .on("SIGTERM", () => process.exit(1))
  .on("exit", () => rmSync(directory, { recursive: true, force: true }));

await serveTask(order, async ({ databaseUrl, blobs: location, plan }) => {
  const [db, blobs] = [openDb(databaseUrl, PATIENT), await Blobs.open(location)];
  await writeSegment(db, blobs, plan, directory);
  // The oldest segment is built again ever more rarely as the index grows, which spaces these out.
  if (plan.after === 0) await clearLitter(db, blobs);
  await db.$client.end();
  return { peakMb: (1024 * process.resourceUsage().maxRSS) / 1e6 };
});
