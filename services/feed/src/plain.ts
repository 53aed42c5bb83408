// The promise, as one plain query: what a home timeline is. The service never runs it. The property test, the
// audit, the labs and the benchmark all hold the service to it.
import type { Queries } from "@casebook/platform/db";
import { sql } from "drizzle-orm";

export async function plainHome(db: Queries, readerId: string, limit?: number): Promise<string[]> {
  const { rows } = await db.execute<{ id: string }>(sql`
    select id from feed.posts
    where text is not null
      and author_id in (select other_id from feed.follows where user_id = ${readerId} union select ${readerId})
      and author_id not in (select other_id from feed.mutes where user_id = ${readerId})
      and author_id not in (select other_id from feed.blocks where user_id = ${readerId})
      and author_id not in (select user_id from feed.blocks where other_id = ${readerId})
    order by id desc limit ${limit ?? null}`);
  return rows.map((row) => row.id);
}
