// A device is one synced folder. It chooses its own ID and says its name at every start, so a restored server
// learns of it again. The server keeps nothing about what it has received.
import { toPage } from "@casebook/platform/api";
import type { Db } from "@casebook/platform/db";
import { and, eq, gt, sql } from "drizzle-orm";
import { devices } from "./schema.ts";

export async function registerDevice(db: Db, userId: string, id: string, name: string): Promise<void> {
  await db
    .insert(devices)
    .values({ userId: BigInt(userId), id, name })
    .onConflictDoUpdate({
      target: [devices.userId, devices.id],
      set: { name, seenAt: sql`default`, expiresAt: sql`default` },
    });
}

export async function listDevices(
  db: Db,
  userId: string,
  { limit, cursor }: { limit: number; cursor?: string },
) {
  const rows = await db
    .select()
    .from(devices)
    .where(and(eq(devices.userId, BigInt(userId)), cursor ? gt(devices.id, cursor) : undefined))
    .orderBy(devices.id)
    .limit(limit + 1);
  const items = rows.map(({ id, name, seenAt }) => ({ id, name, seenAt: seenAt.toISOString() }));
  return toPage(items, limit, ({ id }) => id);
}
