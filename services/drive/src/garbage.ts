// Mark and sweep over one namespace's blocks. Two rules keep it from a commit in flight. A block that was stored or
// asked about in the last day stays, which covers an upload. And each sweep holds the lock that commits take, and
// first marks the versions that are new since it last looked, which covers a commit that copies from an old version.
import { BlockList } from "@casebook/chunking";
import { type Db, type Queries, transaction } from "@casebook/platform/db";
import { BloomFilter } from "@casebook/sketches";
import { sql } from "drizzle-orm";
import { among } from "./blocks.ts";
import { lockOwners } from "./namespaces.ts";
import { blocks, versions } from "./schema.ts";

export const GRACE_MS = 24 * 3_600_000;
const VERSIONS_AT_ONCE = 1000;
const LIST_BYTES_AT_ONCE = 2 ** 20;
const BLOCKS_AT_ONCE = 5000;

const isUnused = sql`used_at < now() - make_interval(secs => ${GRACE_MS / 1000})`;

export async function collectGarbage(
  db: Db,
  { id, ownerId }: { id: string; ownerId: string },
): Promise<void> {
  const { rows } = await db.execute<{ count: number; unused: boolean | null }>(
    sql`select count(*)::int, bool_or(${isUnused}) as unused from ${blocks} where namespace_id = ${id}`,
  );
  if (!rows[0]?.unused) return;
  // Four bytes a block. A false "maybe" only keeps some garbage, and the salt makes it other garbage next time.
  const marks = new BloomFilter(rows[0].count + 1000, 1e-6);
  const salt = Math.random().toString(36).slice(2, 8);
  const isGarbage = (hash: string) => !marks.mightContain(salt + hash);
  let marked = 0;

  async function markNewer(queries: Queries): Promise<void> {
    const { rows } = await queries.execute<{ version: number; blocks: Buffer }>(sql`
      select version::float8, blocks
      from (
        select version, blocks, sum(octet_length(blocks)) over (order by version) - octet_length(blocks) as before
        from ${versions} where namespace_id = ${id} and version > ${marked}
        order by version limit ${VERSIONS_AT_ONCE}) as next
      where before < ${LIST_BYTES_AT_ONCE} order by next.version`);
    for (const row of rows) {
      for (const { hash } of new BlockList(row.blocks)) marks.add(salt + hash);
      marked = row.version;
    }
    if (rows.length > 0) return markNewer(queries);
  }

  await markNewer(db);
  for (let after: string | undefined = ""; after !== undefined; ) {
    const page: { rows: { hash: string }[] } = await db.execute(sql`
      select encode(hash, 'hex') as hash from ${blocks} as block
      where namespace_id = ${id} and hash > decode(${after}, 'hex') and ${isUnused}
      order by block.hash limit ${BLOCKS_AT_ONCE}`);
    after = page.rows.at(-1)?.hash;
    const suspects = page.rows.map((row) => row.hash).filter(isGarbage);
    if (suspects.length === 0) continue;
    await transaction(db, async (tx) => {
      await lockOwners(tx, [ownerId]);
      await markNewer(tx);
      await tx.execute(sql`
        delete from ${blocks} where namespace_id = ${id} and hash = any(array(
          select hash from ${blocks}
          where namespace_id = ${id} and hash = ${among(suspects.filter(isGarbage))} and ${isUnused}
          for update skip locked))`);
    });
  }
}
