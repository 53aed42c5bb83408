// A segment is a blob that indexes a range of documents, and a row that holds its checksum. The row is written last, and
// only if the segments that it replaces are still there, so a build that dies or is overtaken changes nothing.
import { createHash, randomUUID } from "node:crypto";
import type { Blobs } from "@casebook/platform/blobs";
import { type Db, lockAll, type Queries, transaction } from "@casebook/platform/db";
import { DirectoryDisk } from "@casebook/platform/disk";
import { buildSegment, type Document, Segment } from "@casebook/postings";
import { and, getTableColumns, gte, lt, sql } from "drizzle-orm";
import { analyze } from "./analyzer.ts";
import { control, documents, segments } from "./schema.ts";

const FOLDER = "segments";
/** Eight times the largest page, and a little more. */
const SORT_BYTES = 48 * 2 ** 20;
const READ_ROWS = 2000;
const READ_BYTES = 2 ** 22;

export type Stored = typeof segments.$inferSelect;

export interface Plan {
  after: number;
  through: number;
  /** The blobs of the segments that now cover this range. */
  replaces: string[];
}

export const indexedThrough = sql<number>`(select coalesce(max(through), 0) from ${segments})`;

export const lockSegments = (tx: Queries) => lockAll(tx, ["search.segments"]);

export const listSegments = (db: Queries) =>
  db
    .select({
      ...getTableColumns(segments),
      dropped: sql<number>`(select count(*)::int from ${documents}
        where id > segments.after and id <= segments.through and dropped_after <= ${indexedThrough})`,
    })
    .from(segments)
    .orderBy(segments.after);

/** Adding and merging are the same work: both read their documents from Postgres. `directory` is for the sort. */
export async function writeSegment(db: Db, blobs: Blobs, plan: Plan, directory: string): Promise<void> {
  const dropped: number[] = [];
  let count = 0;
  async function* read(): AsyncIterable<Document[]> {
    for (let after = plan.after; after < plan.through; ) {
      const { rows } = await db.execute<{
        id: number;
        title: string;
        text: string;
        isDropped: boolean | null;
      }>(sql`
        select id::float8, title, text, dropped_after <= greatest(${indexedThrough}, ${plan.through}) as "isDropped"
        from (
          select *, sum(octet_length(text)) over (order by id) - octet_length(text) as bytes_before
          from ${documents} where id > ${after} and id <= ${plan.through} order by id limit ${READ_ROWS}) as next
        where bytes_before < ${READ_BYTES} order by next.id`);
      for (const { id, isDropped } of rows) isDropped ? dropped.push(id) : count++;
      yield rows.filter(({ isDropped }) => !isDropped);
      after = rows.at(-1)?.id ?? plan.through;
    }
  }

  const hash = createHash("sha256");
  async function* pieces() {
    const workspace = { disk: new DirectoryDisk(directory), memory: new Uint8Array(SORT_BYTES) };
    for await (const piece of buildSegment(read(), analyze, workspace)) {
      hash.update(piece);
      yield piece;
    }
  }
  const blob = `${FOLDER}/${plan.after}-${plan.through}-${randomUUID()}`;
  const bytes = await blobs.put(blob, pieces());

  const row = {
    after: plan.after,
    through: plan.through,
    blob,
    bytes,
    sha256: hash.digest("hex"),
    documents: count,
  };
  const isInstalled = await transaction(db, async (tx) => {
    await lockSegments(tx);
    const inRange = and(gte(segments.after, plan.after), lt(segments.after, plan.through));
    const present = await tx.select().from(segments).where(inRange).orderBy(segments.after);
    if (String(present.map(({ blob }) => blob)) !== String(plan.replaces)) return false;
    await tx.delete(documents).where(sql`id = any(${sql.param(dropped)}::bigint[])`);
    await tx.delete(segments).where(inRange);
    await tx.insert(segments).values(row);
    await tx
      .update(control)
      .set({ version: sql`version + ${Number(present.length === 0)}`, layout: sql`layout + 1` });
    return true;
  });
  for (const spent of isInstalled ? plan.replaces : [blob]) await blobs.delete(spent);
}

export async function loadSegment(blobs: Blobs, stored: Stored): Promise<Segment> {
  return new Segment(await blobs.readChecked(stored.blob, stored));
}
