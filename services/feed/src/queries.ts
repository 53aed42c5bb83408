// Timelines straight from Postgres, for a rebuild and for pages that the caches cannot vouch for. A page starts
// at an ID, never at an offset, so posts that arrive meanwhile shift nothing.
import type { Db } from "@casebook/platform/db";
import { batched } from "@casebook/platform/flow";
import { type SQL, sql } from "drizzle-orm";
import { eitherBlocks } from "./graph.ts";
import { type Ids, packed, packedIds, type Slice } from "./ids.ts";
import { sourcesOf } from "./people.ts";
import { likes, mentions, mutes, posts } from "./schema.ts";

export const postsBy = (authorId: SQL, before: SQL | bigint, after: SQL | bigint, count: SQL | number) => sql`
  select id from ${posts}
  where author_id = ${authorId} and text is not null and id < ${before} and id > ${after}
  order by id desc limit ${count}`;

export function queriesOf(db: Db) {
  // A few at a time, so that a flushed Redis cannot take every connection from writes and fan-outs.
  const ask = batched(
    async (queries: SQL[]): Promise<Ids[]> => {
      const { rows } = await db.execute(sql`select ${packed(sql.join(queries))} as ids`);
      return rows.map((row) => packedIds.parse(row.ids));
    },
    { maxWeight: 1, concurrency: 4, maxWaiting: 1000 },
  );

  return {
    /**
     * It looks first at a few of each source's newest posts, about two pages in all. Only a source among the best
     * `count` of those can have a post on the page, and none that is older than the last of them.
     */
    home: (readerId: string, { before, after, count }: Slice) =>
      ask(sql`
        with sources (source) as (${sourcesOf(sql`${readerId}::bigint`)}),
        best as (
          select source, id from sources,
            lateral (${postsBy(sql`source`, before, after, sql`(select 1 + ${2 * count} / count(*) from sources)`)}) as few
          order by id desc limit ${count}),
        cutoff as (select case when count(*) = ${count} then min(id) - 1 else ${after} end as lowest from best)
        select post.id from (select distinct source from best) as chosen, cutoff,
          lateral (${postsBy(sql`source`, before, sql`lowest`, count)}) as post
        order by post.id desc limit ${count}`),

    postsOf: (authorId: string, { before, after, count }: Slice) =>
      ask(postsBy(sql`${authorId}`, before, after, count)),

    mentioning: (userId: string, { before, after, count }: Slice) =>
      ask(sql`
        select post_id from ${mentions} as mention join ${posts} on id = post_id
        where user_id = ${userId} and post_id < ${before} and post_id > ${after} and text is not null
          and not ${eitherBlocks(sql`mention.user_id`, sql`author_id`)}
          and not exists (select from ${mutes} where user_id = mention.user_id and other_id = author_id)
        order by post_id desc limit ${count}`),

    likedAmong: (userId: string, postIds: bigint[]) =>
      ask(
        sql`select post_id from ${likes} where user_id = ${userId} and post_id = any(${sql.param(postIds)})`,
      ),
  };
}

export type FeedQueries = ReturnType<typeof queriesOf>;
