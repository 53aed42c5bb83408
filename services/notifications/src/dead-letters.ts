// Deliveries that ran out of tries. They stay where they are, with their histories, until the operator has mended
// the cause and replays them, or gives them up. A replay keeps the ID, and gets a full set of tries.
import { toPage } from "@casebook/platform/api";
import type { Db } from "@casebook/platform/db";
import { and, eq, gt, inArray, sql } from "drizzle-orm";
import type { Channel, Step } from "./api.ts";
import { deliveries } from "./schema.ts";

const AT_ONCE = 5000;
const FATES = {
  replayed: sql`state = 'queued', failures = 0, due_at = now()`,
  dropped: sql`state = 'failed'`,
};

const isDead = sql`state = 'dead'`;
const after = (id?: string) => (id ? gt(deliveries.id, id) : undefined);

export async function listDead(db: Db, { limit, cursor }: { limit: number; cursor?: string }) {
  const { id, messageId, channel, history } = deliveries;
  const rows = await db
    .select({ id, messageId, userId: sql<string>`user_id::text`, channel, history })
    .from(deliveries)
    .where(and(isDead, after(cursor)))
    .orderBy(id)
    .limit(limit + 1);
  return toPage(rows, limit, (row) => row.id);
}

/** Returns how many there were. It goes once through the IDs, so one that dies again meanwhile is left dead. */
export async function settleDead(
  db: Db,
  event: keyof typeof FATES,
  { channel, ids }: { channel?: Channel; ids?: string[] },
) {
  const chosen = and(isDead, channel && eq(deliveries.channel, channel), ids && inArray(deliveries.id, ids));
  const step: Step = { event, at: new Date().toISOString() };

  async function settleAfter(last?: string): Promise<number> {
    const { rows } = await db.execute<{ id: string }>(sql`
      with settled as (
        update ${deliveries} set ${FATES[event]}, history = history || ${JSON.stringify([step])}::jsonb
        where id = any(array(
          select id from ${deliveries} where ${and(chosen, after(last))} order by id limit ${AT_ONCE} for update))
        returning id)
      select id from settled order by id`);
    return rows.length + (rows.length === AT_ONCE ? await settleAfter(rows.at(-1)?.id) : 0);
  }
  return settleAfter();
}
