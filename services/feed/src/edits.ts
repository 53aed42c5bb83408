// What can happen to a post once it is made: likes, and deletion. Neither touches a timeline, which holds only
// IDs. The post's row changes, and so every instance's cache drops it.
import { type Db, isRefusal, transaction } from "@casebook/platform/db";
import { batched } from "@casebook/platform/flow";
import { type SQL, sql } from "drizzle-orm";
import { touch } from "./people.ts";
import { likes, posts } from "./schema.ts";

type Edit = { userId: string; postId: string };

export function editsOf(db: Db) {
  /** `change` reads the batch as `wanted`, with its users and posts locked. */
  const inBatches = (change: SQL) =>
    batched(
      (edits: Edit[]) =>
        transaction(db, async (tx) => {
          await tx.execute(touch(edits.map((edit) => edit.userId)));
          await tx.execute(sql`
            select from ${posts} where id = any(${sql.param(edits.map((edit) => edit.postId))})
            order by id for update`);
          await tx.execute(sql`
            with wanted (user_id, post_id) as (
              select * from json_to_recordset(${JSON.stringify(edits)}) as edit ("userId" bigint, "postId" bigint)),
            ${change}`);
          return edits;
        }),
      { blamesAnItem: isRefusal },
    );

  /** Only the rows that really came or went are counted, so liking twice counts once. */
  const counted = (write: SQL, sign: 1 | -1) => sql`
    changed as (${write} returning post_id)
    update ${posts} set likes = likes + ${sign} * times
    from (select post_id, count(*) as times from changed group by post_id) as change where id = post_id`;

  return {
    like: inBatches(counted(sql`insert into ${likes} select * from wanted on conflict do nothing`, 1)),
    unlike: inBatches(counted(sql`delete from ${likes} where (user_id, post_id) in (table wanted)`, -1)),
    delete: inBatches(sql`
      own as (select id from ${posts} join wanted on id = post_id and author_id = user_id)
      update ${posts} set text = null, mentions = null where id in (table own)`),
  };
}

export type Edits = ReturnType<typeof editsOf>;
