// What a user wants: kinds turned off for a channel, and quiet hours. Everything else is on. Each switch is a row,
// so an unsubscribe link and a page of settings never write over each other.
import { invalid, Problem } from "@casebook/platform/api";
import type { Db } from "@casebook/platform/db";
import { and, eq, type SQLWrapper, sql } from "drizzle-orm";
import { ALL_KINDS, type OptOut, type QuietHours } from "./api.ts";
import { isTimeZone } from "./quiet-hours.ts";
import { deliveries, optOuts, quietHours } from "./schema.ts";

const MAX_OPT_OUTS = 500;

export const isOff = (userId: SQLWrapper, channel: SQLWrapper, kind: SQLWrapper) => sql`exists (
  select from ${optOuts} as off
  where off.user_id = ${userId} and off.channel = ${channel} and off.kind in (${kind}, ${sql.raw(`'${ALL_KINDS}'`)}))`;

export const quietHoursOf = (userId: SQLWrapper) => sql`(
  select json_build_object('from', starts, 'until', ends, 'timeZone', time_zone)
  from ${quietHours} as quiet where quiet.user_id = ${userId})`;

export class Preferences {
  readonly #db: Db;

  constructor(db: Db) {
    this.#db = db;
  }

  async of(userId: string) {
    const { channel, kind } = optOuts;
    const off = await this.#db
      .select({ channel, kind })
      .from(optOuts)
      .where(eq(optOuts.userId, BigInt(userId)))
      .orderBy(channel, kind);
    const { rows } = await this.#db.execute<{ hours: QuietHours | null }>(
      sql`select ${quietHoursOf(sql`${userId}`)} as hours`,
    );
    return { off, quietHours: rows[0]?.hours ?? null };
  }

  async set(userId: string, { channel, kind }: OptOut, on: boolean): Promise<void> {
    const theirs = eq(optOuts.userId, BigInt(userId));
    if (on)
      return void (await this.#db
        .delete(optOuts)
        .where(and(theirs, eq(optOuts.channel, channel), eq(optOuts.kind, kind))));
    if (kind !== ALL_KINDS && (await this.#db.$count(optOuts, theirs)) >= MAX_OPT_OUTS)
      throw new Problem(409, `You have turned off ${MAX_OPT_OUTS} kinds: turn off "${ALL_KINDS}" instead.`);
    await this.#db
      .insert(optOuts)
      .values({ userId: BigInt(userId), channel, kind })
      .onConflictDoNothing();
  }

  async setQuietHours(userId: string, hours: QuietHours | null): Promise<void> {
    if (hours && !isTimeZone(hours.timeZone))
      throw invalid("timeZone", "must be a zone such as Europe/Paris");
    await (hours
      ? this.#db
          .insert(quietHours)
          .values({ userId: BigInt(userId), ...hours })
          .onConflictDoUpdate({ target: quietHours.userId, set: hours })
      : this.#db.delete(quietHours).where(eq(quietHours.userId, BigInt(userId))));
    // What waits for the old hours to end is judged again by the new ones.
    await this.#db.execute(sql`
      update ${deliveries} set due_at = now() where user_id = ${userId} and state = 'waiting' and not leased`);
  }
}
