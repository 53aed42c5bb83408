// After a load: is every acknowledged version stored, with the hashes that its client worked out from its own bytes?
// A refused upload must have left none, and one whose answer was lost may have.
import { BlockList, ListBuilder } from "@casebook/chunking";
import { atLeast, atMost, type Load } from "@casebook/platform/lab";
import { sql } from "drizzle-orm";
import { locate } from "../src/blocks.ts";
import { hashOfList } from "../src/content.ts";
import { namespaces, versions } from "../src/schema.ts";
import { type Entry, entry, owner } from "./ledger.ts";

type Row = { version: number; path: string; size: number; hash: string; blocks: Buffer; isPresent: boolean };

export const audit: Load["audit"] = async (db, _userId, ledger, { owners = [] }) => {
  const uploads = { acknowledged: 0, refused: 0, unknown: 0 };
  const noted = new Map(owners.map((one): [string, Entry[]] => [owner.parse(one).namespaceId, []]));
  for await (const line of ledger) {
    const upload = entry.parse(line);
    uploads[upload.outcome]++;
    noted.get(upload.namespaceId)?.push(upload);
  }

  let [stored, wrong, strays, lostBlocks, miscounted] = [0, 0, 0, 0, 0];
  for (const [id, entries] of noted) {
    const { rows } = await db.execute<Row>(sql`
      select version::float8, path, size::float8, hash, blocks, replaced_at is null as "isPresent"
      from ${versions} where namespace_id = ${id} and kind = 'file'`);
    stored += rows.length;
    const unclaimed = new Map(rows.map((row) => [row.version, row]));
    const doubtful = new Set<string>();
    for (const { outcome, path, size, version = 0, blocks = [] } of entries) {
      if (outcome === "unknown") doubtful.add(`${size} ${path}`);
      if (outcome !== "acknowledged") continue;
      const { list } = blocks.reduce((builder, block) => builder.add(block), new ListBuilder());
      const row = unclaimed.get(version);
      unclaimed.delete(version);
      const isRight = row?.path === path && row.size === size && row.hash === hashOfList(list);
      if (!isRight || !row.blocks.equals(list.packed)) wrong++;
    }
    for (const { size, path } of unclaimed.values()) if (!doubtful.delete(`${size} ${path}`)) strays++;

    const hashes = rows.flatMap((row) => [...new BlockList(row.blocks)].map(({ hash }) => hash));
    const places = await locate(db, id, hashes);
    lostBlocks += new Set(hashes.filter((hash) => places.get(hash)?.damaged !== false)).size;

    const used = rows.reduce((sum, row) => sum + (row.isPresent ? row.size : 0), 0);
    const { rowCount } = await db.execute(
      sql`select from ${namespaces} where id = ${id} and used_bytes = ${used}`,
    );
    if (!rowCount) miscounted++;
  }

  return {
    summary: `Uploads: ${uploads.acknowledged} acknowledged, ${uploads.refused} refused, ${uploads.unknown} unknown. Stored: ${stored} versions.`,
    claims: [
      atLeast("count", "Uploads acknowledged", uploads.acknowledged, 1),
      atMost("count", "Versions missing or with other hashes", wrong, 0),
      atMost("count", "Versions that were never accepted", strays, 0),
      atMost("count", "Blocks missing or damaged", lostBlocks, 0),
      atMost("count", "Namespaces whose usage is miscounted", miscounted, 0),
    ],
  };
};

export const lose: Load["lose"] = async (tx, ledger) => {
  const { namespaceId = "0", version = 0 } =
    entry
      .array()
      .parse(ledger)
      .find((upload) => upload.version) ?? {};
  await tx.execute(sql`delete from ${versions} where namespace_id = ${namespaceId} and version = ${version}`);
};
