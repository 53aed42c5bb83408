// Signed-out devices and deleted API keys. Every instance holds the list in memory and follows its changes.
import { gt, sql } from "drizzle-orm";
import { type Db, Journal, type Queries } from "../db/index.ts";
import { revocations } from "../db/schema.ts";

/** Call it in the transaction that signs the device out. The record lasts as long as the token would have. */
export async function revoke(tx: Queries, deviceId: string, expiresAt: Date): Promise<void> {
  await tx.insert(revocations).values({ deviceId, expiresAt }).onConflictDoNothing();
}

export class Revocations {
  readonly journal: Journal;
  #revoked = new Set<string>();

  constructor(db: Db) {
    this.journal = new Journal(db, revocations, {
      restart: async () => {
        const rows = await db.select().from(revocations).where(gt(revocations.expiresAt, sql`now()`));
        this.#revoked = new Set(rows.map((row) => row.deviceId));
      },
      apply: ({ created, keys }) => {
        // Rows are never updated, so any other change is the sweep of a token that has expired anyway.
        for (const deviceId of keys) created ? this.#revoked.add(deviceId) : this.#revoked.delete(deviceId);
      },
    });
  }

  has(deviceId: string): boolean {
    return this.#revoked.has(deviceId);
  }
}
