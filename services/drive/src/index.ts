// The drive. Blocks go to the blob store, in packs; a commit then names them in Postgres, as a version in the
// namespace's journal. Every device reads that journal from its own cursor.
import { Blobs } from "@casebook/platform/blobs";
import { count, countersFrom, defineService } from "@casebook/platform/service";
import { z } from "zod";
import { Blocks } from "./blocks.ts";
import { committer } from "./commits.ts";
import { Namespaces } from "./namespaces.ts";
import { Packs } from "./packs.ts";
import { Polls } from "./polls.ts";
import { routes } from "./routes.ts";
import * as tables from "./schema.ts";
import { Sharing } from "./sharing.ts";
import { tidier } from "./tidy.ts";

const between = (min: number, max: number) =>
  count.refine((value) => value >= min && value <= max, `must be from ${min} to ${max}`);

const config = z.object({
  /** For new namespaces that ask for nothing else. */
  DRIVE_CHUNKING: z.enum(["content", "fixed"], "must be content or fixed").default("content"),
  DRIVE_BLOCK_KB: between(4, 1024).default(48),
  DRIVE_QUOTA_GB: between(1, 1_000_000).default(100),
  DRIVE_MAX_VERSIONS: between(1, 10_000).default(100),
  DRIVE_HISTORY_DAYS: between(1, 36_500).default(90),
  DRIVE_COLD_DAYS: between(1, 36_500).default(30),
  /** A directory that every instance shares. Without it, cold packs have a folder beside the hot ones. */
  DRIVE_COLD_BLOBS: z.string().startsWith("/", "must be an absolute path").optional(),
});

export const drive = defineService({
  name: "drive",
  migrations: new URL("../migrations", import.meta.url),
  config,
  async start({ config, db, log, metrics, identity, users, openBlobs, openEvents }) {
    const hot = await openBlobs();
    const packs = new Packs(hot, config.DRIVE_COLD_BLOBS ? await Blobs.open(config.DRIVE_COLD_BLOBS) : hot);
    const blocks = new Blocks(db, packs, log);

    const namespaces = new Namespaces(db, users, {
      chunking: { method: config.DRIVE_CHUNKING, blockBytes: 1024 * config.DRIVE_BLOCK_KB },
      quotaBytes: 1e9 * config.DRIVE_QUOTA_GB,
    });
    const outbox = (await openEvents()).outbox("drive");
    const sharing = new Sharing(db, users, outbox);

    const terms = {
      maxVersions: config.DRIVE_MAX_VERSIONS,
      historyDays: config.DRIVE_HISTORY_DAYS,
      coldDays: config.DRIVE_COLD_DAYS,
    };
    const polls = new Polls(db, log);
    const commit = committer(db, namespaces, terms, polls.tell);

    countersFrom(metrics, "drive_pack_bytes_total", "Bytes of packs, stored and read", "way", blocks.bytes);

    return {
      routes: routes({ db, identity, namespaces, sharing, blocks, commit, polls }),
      handOver: () => polls.handOver(),
      workers: [polls, tidier(db, packs, terms, log), outbox],
      expiring: [tables.devices],
    };
  },
});
