// Each sign-in is a device with a token of its own. Signing out deletes the device and revokes its token in
// one transaction, so the list never hides a token that still works.
import { Problem, toPage } from "@casebook/platform/api";
import { type Db, type IdLease, transaction } from "@casebook/platform/db";
import { type Caller, revoke, signToken } from "@casebook/platform/identity";
import { and, desc, eq, gt, lt, sql } from "drizzle-orm";
import type { Session, User } from "./api.ts";
import { devices, signIns } from "./schema.ts";

const TOKEN_LIFETIME_MS = 30 * 24 * 3_600_000;

export class Devices {
  readonly #db: Db;
  readonly #ids: IdLease;
  readonly #secret: string;

  constructor(db: Db, ids: IdLease, secret: string) {
    this.#db = db;
    this.#ids = ids;
    this.#secret = secret;
  }

  /** A sign-in that is `watched` goes on the record, which outlives the device: signing out hides nothing. */
  async signIn(user: User, name: string, { operator = false, watched = false }): Promise<Session> {
    const [id, userId] = [await this.#ids.next(), BigInt(user.id)];
    const expiresAtMs = Date.now() + TOKEN_LIFETIME_MS;
    await transaction(this.#db, async (tx) => {
      await tx.insert(devices).values({ id, userId, name, expiresAt: new Date(expiresAtMs) });
      if (watched) await tx.insert(signIns).values({ deviceId: id, userId, device: name });
    });
    return {
      user,
      token: await signToken(this.#secret, { userId: user.id, deviceId: String(id), operator, expiresAtMs }),
    };
  }

  async list(caller: Caller, { limit, cursor }: { limit: number; cursor?: string }) {
    const mine = and(eq(devices.userId, BigInt(caller.userId)), gt(devices.expiresAt, sql`now()`));
    const rows = await this.#db
      .select()
      .from(devices)
      .where(and(mine, cursor ? lt(devices.id, BigInt(cursor)) : undefined))
      .orderBy(desc(devices.id))
      .limit(limit + 1);
    const items = rows.map(({ id, name, signedInAt }) => ({
      id: String(id),
      name,
      signedInAt: signedInAt.toISOString(),
      current: String(id) === caller.deviceId,
    }));
    return toPage(items, limit, (device) => device.id);
  }

  signOut(userId: string, deviceId: string): Promise<void> {
    return transaction(this.#db, async (tx) => {
      const [device] = await tx
        .delete(devices)
        .where(and(eq(devices.id, BigInt(deviceId)), eq(devices.userId, BigInt(userId))))
        .returning();
      if (!device) throw new Problem(404, "You have no such device.");
      await revoke(tx, deviceId, device.expiresAt);
    });
  }
}
