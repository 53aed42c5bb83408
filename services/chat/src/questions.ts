// What sockets ask about a conversation, many times a second. Only a member is answered, and all who ask about
// one conversation at once share the work.
import type { Db } from "@casebook/platform/db";
import { batched } from "@casebook/platform/flow";
import { type SQL, sql } from "drizzle-orm";
import { isMember } from "./columns.ts";
import { NOT_A_MEMBER } from "./conversation.ts";

export interface Asked {
  conversationId: string;
  userId: string;
}

/** `question` is an expression in which `asked` is the conversation's ID. */
export function forMembers<Answer>(db: Db, question: SQL) {
  return batched<Asked, Answer>(
    async (all) => {
      const { rows } = await db.execute<{ id: string; allowed: string[]; answer: Answer }>(sql`
        select asked as id, array_agg(who::text) as allowed, (${question}) as answer
        from unnest(${sql.param(all.map((asked) => asked.conversationId))}::bigint[],
                    ${sql.param(all.map((asked) => asked.userId))}::bigint[]) as given (asked, who)
        where ${isMember(sql`asked`, sql`who`)} group by asked`);
      const answers = new Map(
        rows.flatMap(({ id, allowed, answer }) => allowed.map((who) => [`${id} ${who}`, answer])),
      );
      return all.map(
        ({ conversationId, userId }) => answers.get(`${conversationId} ${userId}`) ?? NOT_A_MEMBER,
      );
    },
    { maxWeight: 2000, maxWaiting: 100_000 },
  );
}
