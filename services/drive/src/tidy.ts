// Housekeeping for each namespace, an hour after a write and otherwise daily: retention, then garbage, then packs.
// Every step is safe beside commits and beside itself, so an instance that dies here only puts the work off.
import { type Db, transaction } from "@casebook/platform/db";
import { every, type Log, type Worker } from "@casebook/platform/flow";
import { sql } from "drizzle-orm";
import { ROW_BYTES } from "./commits.ts";
import { collectGarbage } from "./garbage.ts";
import { lockOwners } from "./namespaces.ts";
import type { Packs } from "./packs.ts";
import { repack } from "./repack.ts";
import { forgetDeletions, prune, type Terms, trimJournal } from "./retention.ts";
import { namespaces, versions } from "./schema.ts";

const CHECK_MS = 60_000;
const PATHS_AT_ONCE = 1000;

type Due = { id: string; ownerId: string; storedBytes: number };

export function tidier(db: Db, packs: Packs, terms: Terms, log: Log): Worker {
  let stopping = false;

  async function applyRetention({ id, ownerId }: Due): Promise<void> {
    for (let after: string | undefined = ""; after !== undefined; ) {
      const { rows }: { rows: { path: string }[] } = await db.execute(sql`
        select distinct path from ${versions}
        where namespace_id = ${id} and path > ${after} and (replaced_at is not null or kind = 'deleted')
        order by path limit ${PATHS_AT_ONCE}`);
      after = rows.at(-1)?.path;
      if (rows.length === 0) break;
      await transaction(db, async (tx) => {
        await lockOwners(tx, [ownerId]);
        await prune(tx, id, terms, rows);
        await forgetDeletions(tx, id, terms, rows);
      });
    }
  }

  async function tidy(due: Due): Promise<void> {
    await trimJournal(db, due.id);
    await applyRetention(due);
    await collectGarbage(db, due);
    const inPacks = await repack(db, packs, due.id, terms.coldDays);
    // What was written meanwhile stays counted, at worst twice until the next time.
    await db.execute(sql`
      update ${namespaces} set stored_bytes = stored_bytes - ${due.storedBytes} + ${inPacks} + (
        select coalesce(sum(octet_length(blocks) + ${ROW_BYTES}), 0) from ${versions} where namespace_id = ${due.id})
      where id = ${due.id}`);
  }

  async function catchUp(): Promise<void> {
    while (!stopping) {
      const { rows } = await db.execute<Due>(sql`
        update ${namespaces} set tidy_at = now() + interval '1 day'
        where id = (select id from ${namespaces} where tidy_at <= now() order by tidy_at limit 1 for update skip locked)
        returning id::text, owner_id::text as "ownerId", stored_bytes::float8 as "storedBytes"`);
      if (!rows[0]) return;
      await tidy(rows[0]);
    }
  }

  const timer = every(CHECK_MS, "Tidying namespaces", log, catchUp);
  return {
    catchUp,
    stop() {
      stopping = true;
      return timer.stop();
    },
  };
}
