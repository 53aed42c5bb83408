// Whose posts are pushed, and whose are pulled. The answer is stored with each post, and readers go on pulling
// from anyone who has ever had one pulled, so it can change at any time and nothing has to move.
import type { Db } from "@casebook/platform/db";
import { eq, sql } from "drizzle-orm";
import { people } from "./schema.ts";

export function deliveryOf(db: Db, threshold: number) {
  /** For a row of `people`. */
  const isPushed = sql<boolean>`(followers <= ${threshold}::float8 and not always_pulled)`;

  return {
    isPushed,

    /** How this user's next post would reach their followers. */
    async of(userId: string): Promise<"pushed" | "pulled"> {
      const [row] = await db
        .select({ isPushed })
        .from(people)
        .where(eq(people.id, BigInt(userId)));
      return (row?.isPushed ?? true) ? "pushed" : "pulled";
    },

    async setAlwaysPulled(userId: string, alwaysPulled: boolean): Promise<void> {
      await db
        .insert(people)
        .values({ id: BigInt(userId), alwaysPulled })
        .onConflictDoUpdate({ target: people.id, set: { alwaysPulled } });
    },
  };
}

export type Delivery = ReturnType<typeof deliveryOf>;
