// Moves blocks between packs: idle ones to the cold store, those in use again back, and the survivors out of a pack
// that is mostly garbage. A block is on disk in its new place before its row says so, and a pack is deleted only
// when no row names it.
import { randomUUID } from "node:crypto";
import type { Db } from "@casebook/platform/db";
import { sql } from "drizzle-orm";
import { GRACE_MS } from "./garbage.ts";
import type { Pack, Packs } from "./packs.ts";
import { blocks } from "./schema.ts";

type Resident = { hash: string; start: number; length: number; isIdle: boolean };

/** Returns the bytes that the namespace's packs then take. */
export async function repack(db: Db, packs: Packs, namespaceId: string, coldDays: number): Promise<number> {
  const isIdle = sql`used_at < now() - make_interval(days => ${coldDays})`;

  async function move(from: Pack, bytes: Buffer, residents: Resident[], cold: boolean): Promise<number> {
    if (residents.length === 0) return 0;
    const to = { pack: randomUUID(), cold };
    let end = 0;
    const places = residents.map(({ hash, length }) => {
      end += length;
      return { hash, start: end - length };
    });
    const records = residents.map(({ start, length }) => bytes.subarray(start, start + length));
    await packs.put(namespaceId, to, Buffer.concat(records));
    await db.execute(sql`
      update ${blocks} as block set pack = ${to.pack}, cold = ${cold}, start = moved.start
      from json_to_recordset(${JSON.stringify(places)}) as moved (hash text, start int)
      where pack = ${from.pack} and block.hash = decode(moved.hash, 'hex')`);
    return end;
  }

  async function residentsOf({ pack }: Pack): Promise<Resident[]> {
    const { rows } = await db.execute<Resident>(sql`
      select encode(hash, 'hex') as hash, start, length, ${isIdle} as "isIdle"
      from ${blocks} where pack = ${pack} order by start`);
    return rows;
  }

  const listed = [];
  for await (const pack of packs.list(namespaceId)) listed.push(pack);
  const { rows } = await db.execute<{ pack: string; live: number; misplaced: boolean }>(sql`
    select pack, sum(length)::int as live, bool_or(cold <> (${isIdle})) as misplaced
    from ${blocks} where namespace_id = ${namespaceId} group by pack`);
  const contents = new Map(rows.map((row) => [row.pack, row]));

  let total = 0;
  for (const pack of listed) {
    total += pack.bytes;
    const { live = 0, misplaced = false } = contents.get(pack.pack) ?? {};
    // A young pack may be one whose rows are about to be written.
    const isYoung = Date.now() - pack.modifiedAt.getTime() < GRACE_MS;
    if (isYoung || (!misplaced && 2 * live > pack.bytes)) continue;

    const residents = await residentsOf(pack);
    if (residents.length > 0) {
      const bytes = await packs.read(namespaceId, { ...pack, start: 0, length: Math.max(1, pack.bytes) });
      const whole = residents.filter(({ start, length }) => start + length <= bytes.length);
      for (const cold of [false, true]) {
        const bound = whole.filter((resident) => resident.isIdle === cold);
        total += await move(pack, bytes, bound, cold);
      }
      if (whole.length < residents.length) continue;
    }
    await packs.delete(namespaceId, pack);
    total -= pack.bytes;
  }
  return total;
}
