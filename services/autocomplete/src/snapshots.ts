// A snapshot is a blob of packed tries, and a row that holds its version and checksum. The row is written last, so a
// build that dies leaves nothing that a server would load.
import { createHash, randomUUID } from "node:crypto";
import type { Blobs } from "@casebook/platform/blobs";
import type { Db, Queries } from "@casebook/platform/db";
import { cutByWeight, Shards } from "@casebook/trie";
import { desc, lt } from "drizzle-orm";
import { snapshots } from "./schema.ts";
import { readPhrases } from "./scores.ts";

/** The older ones are for an instance that starts while the newest is damaged. */
const KEPT = 3;
const FOLDER = "snapshots";

export type Snapshot = typeof snapshots.$inferSelect;

export interface Recipe {
  minUsers: number;
  shards: number;
}

/** Newest first. */
export const keptSnapshots = (db: Queries): Promise<Snapshot[]> =>
  db.select().from(snapshots).orderBy(desc(snapshots.version)).limit(KEPT);

export async function buildSnapshot(db: Db, blobs: Blobs, version: number, recipe: Recipe): Promise<void> {
  const phrases = await readPhrases(db, recipe.minUsers);
  const shards = Shards.cut(phrases, cutByWeight(phrases, recipe.shards));
  const pieces = shards.toBytes();
  const sha256 = pieces.reduce((hash, piece) => hash.update(piece), createHash("sha256")).digest("hex");

  // A builder that lost its lease may be making the same version, and must not overwrite this blob.
  const blob = `${FOLDER}/${version}-${randomUUID()}`;
  const bytes = await blobs.put(blob, pieces);
  await db
    .insert(snapshots)
    .values({ version, blob, bytes, sha256, phrases: shards.size })
    .onConflictDoNothing();

  const kept = await keptSnapshots(db);
  await db.delete(snapshots).where(lt(snapshots.version, kept.at(-1)?.version ?? 0));
  for await (const { key } of blobs.list(FOLDER)) {
    const isOlder = Number.parseInt(key.slice(FOLDER.length + 1), 10) < version;
    if (isOlder && !kept.some((snapshot) => snapshot.blob === key)) await blobs.delete(key);
  }
}

export async function loadSnapshot(blobs: Blobs, snapshot: Snapshot): Promise<Shards> {
  return Shards.fromBytes(await blobs.readChecked(snapshot.blob, snapshot));
}
