// Posting. Concurrent posts share one statement, which stores them together with their events. It takes their
// IDs from one row, locked until the commit, so posts become visible in the order of their IDs: no post can
// turn up later behind one that a reader has seen.
import { DEFAULT_LAYOUT } from "@casebook/ids";
import { Problem } from "@casebook/platform/api";
import { type Db, type Idempotency, idempotently, isRefusal, type Queries } from "@casebook/platform/db";
import type { Outbox } from "@casebook/platform/events";
import { batched } from "@casebook/platform/flow";
import type { User, Users } from "@casebook/platform/identity";
import { sql } from "drizzle-orm";
import { fanoutsTopic, mentionsTopic, type Post } from "./api.ts";
import { toPost } from "./bodies.ts";
import type { Delivery } from "./delivery.ts";
import { eitherBlocks } from "./graph.ts";
import { findMentions } from "./mentions.ts";
import { touch } from "./people.ts";
import { celebrities, clock, mentions, mutes, pending, posts } from "./schema.ts";

/** A Snowflake ID without the worker: the millisecond, and then a count. */
const { epochMs, workerBits, sequenceBits } = DEFAULT_LAYOUT;
const ID_OF_NOW = sql.raw(
  `(extract(epoch from statement_timestamp()) * 1000 - ${epochMs})::bigint << ${workerBits + sequenceBits}`,
);

interface Draft {
  author: User;
  text: string;
  mentions: User[];
  idempotency: Idempotency | undefined;
  trace: string | undefined;
}

export type Publish = (
  authorId: string,
  text: string,
  idempotency?: Idempotency,
  trace?: string,
) => Promise<Post>;

export function publisher(db: Db, users: Users, outbox: Outbox, { isPushed }: Delivery): Publish {
  async function insertAll(tx: Queries, drafts: Draft[]): Promise<Post[]> {
    const rows = drafts.map(({ author, text, mentions, trace }, i) => ({
      n: i + 1,
      author,
      text,
      mentions,
      trace,
    }));
    const lastId = sql`greatest(last_id, ${ID_OF_NOW}) + ${drafts.length}`;
    const stored = await tx.execute<{ id: string; pushed: boolean }>(sql`
      with authors as (${touch(drafts.map((draft) => draft.author.id))} returning id, ${isPushed} as pushed),
      drafts as (
        select draft.*, authors.id as author_id, pushed
        from json_to_recordset(${JSON.stringify(rows)}) as draft (n int, author json, text text, mentions json, trace text)
        join authors on authors.id = (author ->> 'id')::bigint),
      tick as (
        update ${clock} set last_id = ${lastId},
          last_pulled_id = case when (select bool_and(pushed) from drafts) then last_pulled_id else ${lastId} end
        returning last_id - ${drafts.length} as previous_id),
      made as (select previous_id + n as id, drafts.* from drafts, tick),
      stored as (
        insert into ${posts} (id, author_id, pushed, text, mentions)
        select id, author_id, pushed, text, mentions from made),

      awaited as (insert into ${pending} select id, author_id from made where pushed),
      announced as (${outbox.insert(
        fanoutsTopic,
        sql`select author_id as key, json_build_object('postId', id::text, 'authorId', author_id::text) as data, trace
            from made where pushed order by id`,
        { traced: true },
      )}),
      famous as (
        insert into ${celebrities} select author_id, min(id) from made where not pushed group by author_id
        on conflict do nothing),

      named as (
        select mentioned.id as mentioned_id, made.* from made, json_to_recordset(mentions) as mentioned (id bigint)
        where not ${eitherBlocks(sql`mentioned.id`, sql`author_id`)}),
      listed as (insert into ${mentions} select mentioned_id, id from named),
      told as (${outbox.insert(
        mentionsTopic,
        sql`select mentioned_id as key, json_build_object(
              'userId', mentioned_id::text, 'postId', id::text, 'author', author, 'text', text) as data, trace
            from named
            where mentioned_id <> author_id
              and not exists (select from ${mutes} where user_id = mentioned_id and other_id = author_id)
            order by id`,
        { traced: true },
      )})
      select id, pushed from made order by id`);
    outbox.wake(tx);

    return drafts.map((draft, i) => {
      const row = stored.rows[i];
      if (!row) throw new Error("The table feed.clock is empty");
      return toPost({ ...draft, ...row, likes: 0 });
    });
  }

  const insert = batched((drafts: Draft[]) => idempotently(db, drafts, insertAll), {
    blamesAnItem: isRefusal,
  });

  return async (authorId, text, idempotency, trace) => {
    const author = (await users.byId([authorId])).get(authorId);
    if (!author) throw new Problem(403, "Only a user with an account can post.");
    return insert({ author, text, mentions: await findMentions(users, text), idempotency, trace });
  };
}
