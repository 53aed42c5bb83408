// What the three sandboxes share. Each instance runs its own, so what they accept is kept in Postgres, where it
// outlasts them as it would at a real provider. They drop no duplicates: those are there to be seen.
import { createECDH, createHmac, randomBytes } from "node:crypto";
import { toPage } from "@casebook/platform/api";
import { type Db, isRefusal } from "@casebook/platform/db";
import { batched } from "@casebook/platform/flow";
import { and, desc, eq, lt, sql } from "drizzle-orm";
import type { Fault, Subscription } from "../api.ts";
import { deliveries, faults, received } from "../schema.ts";
import { SANDBOX_PUSH_ORIGIN } from "../subscriptions.ts";

type Arrival = Pick<
  typeof received.$inferSelect,
  "channel" | "address" | "deliveryId" | "subject" | "text" | "raw"
>;
export type Failure = Pick<Fault, "permanent" | "retryAfterSeconds">;

export class Mailbox {
  readonly #db: Db;
  readonly #secret: Buffer;

  constructor(db: Db, secret: Buffer) {
    this.#db = db;
    this.#secret = secret;
  }

  /** Keeps a message, unless a fault of its address strikes. */
  readonly receive = batched<Arrival, Failure | undefined>(
    async (arrivals) => {
      const { rows } = await this.#db.execute<Failure & { place: number }>(sql`
        with arrivals as (
          select arrival.*, permanent, retry_after_seconds, coalesce(random() < failure_rate, false) as fails
          from rows from (json_to_recordset(${JSON.stringify(arrivals)}) as (
              channel text, address text, "deliveryId" uuid, subject text, text text, raw text))
            with ordinality as arrival (channel, address, delivery_id, subject, text, raw, place)
          left join ${faults} using (address)),
        kept as (
          insert into ${received} (user_id, channel, address, delivery_id, subject, text, raw)
          select (select user_id from ${deliveries} where id = delivery_id), channel, address, delivery_id, subject, text, raw
          from arrivals where not fails)
        select place::int, permanent, retry_after_seconds as "retryAfterSeconds" from arrivals where fails`);
      return arrivals.map((_, i) => rows.find(({ place }) => place === i + 1));
    },
    { blamesAnItem: isRefusal },
  );

  async list(userId: string, { limit, cursor }: { limit: number; cursor?: string }) {
    const rows = await this.#db
      .select()
      .from(received)
      .where(and(eq(received.userId, BigInt(userId)), cursor ? lt(received.id, BigInt(cursor)) : undefined))
      .orderBy(desc(received.id))
      .limit(limit + 1);
    const items = rows.map(({ id, at, userId: _, expiresAt: __, ...rest }) => ({
      id: String(id),
      at: at.toISOString(),
      ...rest,
    }));
    return toPage(items, limit, ({ id }) => id);
  }

  async setFault(fault: Fault): Promise<void> {
    if (fault.failureRate === 0) await this.#db.delete(faults).where(eq(faults.address, fault.address));
    else
      await this.#db.insert(faults).values(fault).onConflictDoUpdate({ target: faults.address, set: fault });
  }

  newDevice(): Subscription {
    const endpoint = `${SANDBOX_PUSH_ORIGIN}/${randomBytes(12).toString("base64url")}`;
    const { curve, auth } = this.deviceAt(endpoint);
    return { endpoint, keys: { p256dh: curve.getPublicKey("base64url"), auth } };
  }

  /** The secrets that a browser would keep. They follow from its endpoint, so every instance knows them. */
  deviceAt(endpoint: string) {
    const seed = createHmac("sha512", this.#secret).update(`device ${endpoint}`).digest();
    const curve = createECDH("prime256v1");
    curve.setPrivateKey(seed.subarray(0, 31));
    return { curve, auth: seed.subarray(32, 48).toString("base64url") };
  }
}
