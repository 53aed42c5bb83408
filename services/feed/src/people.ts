// What a read needs to know of a user, as one entry in the platform's cache: their place in the graph, their
// newest posts and their newest likes. Any write that could change an entry goes through `touch`.
import { Cache } from "@casebook/platform/cache";
import type { Db } from "@casebook/platform/db";
import type { Log } from "@casebook/platform/flow";
import type { Redis } from "@casebook/platform/redis";
import { type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { ID_BYTES, Ids, packed, packedIds } from "./ids.ts";
import { blocks, follows, likes, mutes, people, posts } from "./schema.ts";

export const RECENT_POSTS = 250;
export const RECENT_LIKES = 500;
const ENTRY_OVERHEAD_BYTES = 1200;

const person = z.object({
  version: z.int(),
  /** Whose posts make up their home: themselves, and whom they follow and have not muted. */
  sources: packedIds,
  blocked: packedIds,
  posts: packedIds,
  likes: packedIds,
});

export type Person = z.output<typeof person>;
export type People = Cache<Person>;

const none = Ids.of([]);
/** Someone who has yet to write anything has no row. */
export const NEWCOMER: Person = { version: 0, sources: none, blocked: none, posts: none, likes: none };

export const sourcesOf = (userId: SQL) => sql`
  select other_id from ${follows} as follow
  where user_id = ${userId}
    and not exists (select from ${mutes} where user_id = ${userId} and other_id = follow.other_id)
  union all select ${userId}`;

export function cachedPeople(db: Db, redis: Redis, log: Log, maxBytes: number): People {
  const me = sql`people.id`;
  const byIds = db
    .select({
      id: sql<string>`${me}::text`,
      version: people.version,
      sources: packed(sourcesOf(me)),
      blocked: packed(sql`select other_id from ${blocks} where user_id = ${me}`),
      posts: packed(sql`
        select id from ${posts} where author_id = ${me} and text is not null
        order by id desc limit ${sql.raw(`${RECENT_POSTS}`)}`),
      likes: packed(sql`
        select post_id from ${likes} where user_id = ${me}
        order by post_id desc limit ${sql.raw(`${RECENT_LIKES}`)}`),
    })
    .from(people)
    .where(sql`${me} = any(${sql.placeholder("ids")})`)
    .prepare("people");

  return new Cache(db, redis, log, {
    name: "people",
    key: people.id,
    maxEntries: Math.ceil(maxBytes / ENTRY_OVERHEAD_BYTES),
    maxBytes,
    // Every key comes from a token, a tie or a user who was just looked up, so none is made up.
    falsePositiveRate: 1,
    revive: person.parse,
    bytesOf: ({ sources, blocked, posts, likes }) =>
      ENTRY_OVERHEAD_BYTES + ID_BYTES * (sources.size + blocked.size + posts.size + likes.size),
    load: async (ids) => new Map((await byIds.execute({ ids })).map((row) => [row.id, person.parse(row)])),
  });
}

/** Locks these users' rows, in an order that cannot deadlock, and marks them as changed by this transaction. */
export const touch = (userIds: string[]) => sql`
  insert into ${people} (id) select distinct unnest(${sql.param(userIds)}::bigint[]) order by 1
  on conflict (id) do update set changed_by = excluded.changed_by`;
