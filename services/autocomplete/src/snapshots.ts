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

/** Reads a megabyte at a time, so requests are served in between. Rejects if any byte differs from what was built. */
export async function loadSnapshot(blobs: Blobs, { blob, bytes, sha256 }: Snapshot): Promise<Shards> {
  const whole = new Uint8Array(bytes);
  const hash = createHash("sha256");
  const stream = await blobs.read(blob);
  if (!stream) throw new Error(`The blob ${blob} is missing`);
  let filled = 0;
  for await (const chunk of stream) {
    hash.update(chunk);
    whole.set(chunk, filled);
    filled += chunk.length;
  }
  if (hash.digest("hex") !== sha256) throw new Error(`The blob ${blob} does not match its checksum`);
  return Shards.fromBytes(whole.buffer);
}
