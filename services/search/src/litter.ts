// Deletes the blobs that no row names: packs whose pages have all been dropped, and whatever a crash has left.
import type { Blobs } from "@casebook/platform/blobs";
import type { Queries } from "@casebook/platform/db";
import { sql } from "drizzle-orm";
import { documents, segments } from "./schema.ts";

/** A blob is written before its row, and a new one's may be on its way. */
const GRACE_MS = 3_600_000;
const KEYS_AT_ONCE = 1000;

export async function clearLitter(db: Queries, blobs: Blobs): Promise<void> {
  const keys: string[] = [];
  async function clear() {
    const { rows } = await db.execute<{ key: string }>(sql`
      select key from unnest(${sql.param(keys.splice(0))}::text[]) as key
      where not exists (select from ${documents} where pack = key) and not exists (select from ${segments} where blob = key)`);
    for (const { key } of rows) await blobs.delete(key);
  }
  for await (const { key, modifiedAt } of blobs.list())
    if (Date.now() - modifiedAt.getTime() > GRACE_MS && keys.push(key) === KEYS_AT_ONCE) await clear();
  await clear();
}
