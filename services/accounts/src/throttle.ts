// Limits password guesses, across all instances. A guess is counted before it is checked and refunded if it
// was right, so guessing in parallel gains nothing.
import { createHmac } from "node:crypto";
import { Problem } from "@casebook/platform/api";
import type { Db } from "@casebook/platform/db";
import { subscriberOf } from "@casebook/platform/limits";
import { inArray, sql } from "drizzle-orm";
import { guesses } from "./schema.ts";

const WINDOW = sql`interval '15 minutes'`;
/** The tighter limit is for each address, so that one stranger cannot lock the owner out. */
const PER_ADDRESS = 10;
const PER_HANDLE = 100;

export class Throttle {
  readonly #db: Db;
  readonly #secret: string;

  constructor(db: Db, secret: string) {
    this.#db = db;
    this.#secret = secret;
  }

  /** Runs `check` unless there have been too many wrong guesses, and returns its verdict. */
  async guess(handle: string, address: string, check: () => Promise<boolean>): Promise<boolean> {
    const byHandle = handle.toLowerCase();
    const byAddress = `${byHandle} ${createHmac("sha256", this.#secret).update(subscriberOf(address)).digest("base64url")}`;
    await this.#charge(byAddress, PER_ADDRESS);
    await this.#charge(byHandle, PER_HANDLE).catch(async (error) => {
      if (error instanceof Problem) await this.#refund([byAddress]);
      throw error;
    });
    const isRight = await check();
    if (isRight) await this.#refund([byAddress, byHandle]);
    return isRight;
  }

  async #refund(keys: string[]): Promise<void> {
    await this.#db
      .update(guesses)
      .set({ count: sql`greatest(${guesses.count} - 1, 0)` })
      .where(inArray(guesses.key, keys));
  }

  async #charge(key: string, limit: number): Promise<void> {
    const windowIsOver = sql`${guesses.expiresAt} <= now()`;
    const [row] = await this.#db
      .insert(guesses)
      .values({ key, count: 1, expiresAt: sql`now() + ${WINDOW}` })
      .onConflictDoUpdate({
        target: guesses.key,
        set: {
          count: sql`case when ${windowIsOver} then 1 else ${guesses.count} + 1 end`,
          expiresAt: sql`case when ${windowIsOver} then excluded.expires_at else ${guesses.expiresAt} end`,
        },
      })
      .returning({
        count: guesses.count,
        seconds: sql<number>`ceil(extract(epoch from ${guesses.expiresAt} - now()))::int`,
      });
    if (row && row.count > limit) {
      throw new Problem(429, `Too many wrong passwords: try again in ${row.seconds} s.`, {
        retryAfterSeconds: row.seconds,
      });
    }
  }
}
