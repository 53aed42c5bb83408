// The home timeline as one prepared query, behind the feed's own HTTP layer: `peers.ts QUERY [json]`.
// With `json`, Postgres writes the page as well.
import { api } from "@casebook/feed/api";
import { DEFAULT_LAYOUT, decompose } from "@casebook/ids";
import { tuneEngine } from "@casebook/infra/engine";
import { defineService, handle, serverUrls, startService } from "@casebook/platform/service";

const SOURCES = `
  select other_id from feed.follows where user_id = $1
    and other_id not in (select other_id from feed.mutes where user_id = $1)
  union all select $1`;
const BY_SOURCE = "select id from feed.posts where author_id = source and text is not null";

/** Each selects the IDs of the newest 51 posts. A block ends a follow, so none need look at blocks. */
const QUERIES: Record<string, string> = {
  // `is true` keeps the sources a hash table that each post is looked up in, as the index is read backwards.
  backwards: `
    select id from feed.posts where text is not null and (author_id in (${SOURCES})) is true
    order by id desc limit 51`,
  lateral: `
    select id from (${SOURCES}) as sources (source), lateral (${BY_SOURCE} order by id desc limit 51) as post
    order by id desc limit 51`,
  pruned: `
    with best as (
      select source, id from (${SOURCES}) as sources (source), lateral (${BY_SOURCE} order by id desc limit 1) as post
      order by id desc limit 51)
    select post.id from best, lateral (
      ${BY_SOURCE} and id >= (select case when count(*) = 51 then min(id) else 0 end from best)
      order by id desc limit 51) as post
    order by post.id desc limit 51`,
};

const peer = defineService({
  name: "peer",
  config: serverUrls,
  async start({ db }) {
    const text = `
      select id, author_id, (select handle from platform.users where id = author_id), text, mentions, pushed, likes,
             likes > 0 and exists (select from feed.likes where user_id = $1 and post_id = id) as liked
      from feed.posts where id = any(array(${QUERIES[process.argv[2] ?? ""]})) order by id desc`;
    const asJson = `
      select json_build_object(
        'items', coalesce(json_agg(json_build_object(
          'id', id::text, 'author', json_build_object('id', author_id::text, 'handle', handle), 'text', text,
          'mentions', mentions, 'delivery', case when pushed then 'pushed' else 'pulled' end,
          'createdAt', to_char(timestamp '2026-01-01' + (id >> 22) * interval '1 ms', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'),
          'likes', likes, 'liked', liked)) filter (where place <= 50), '[]'),
        'next', case when count(*) > 50 then (min(id) filter (where place <= 50))::text end)::text as json
      from (select *, row_number() over () as place from (${text}) as post) as page`;

    const home = handle(api.home, async ({ caller }) => {
      if (process.argv[3] === "json") {
        const { rows } = await db.$client.query({ name: "json", text: asJson, values: [caller.userId] });
        return Buffer.from(rows[0].json);
      }
      const { rows } = await db.$client.query({ name: "home", text, values: [caller.userId] });
      const items = rows.slice(0, 50).map((row) => ({
        id: row.id,
        author: { id: row.author_id, handle: row.handle },
        text: row.text,
        mentions: row.mentions,
        createdAt: new Date(decompose(DEFAULT_LAYOUT, BigInt(row.id)).timeMs).toISOString(),
        delivery: row.pushed ? ("pushed" as const) : ("pulled" as const),
        likes: row.likes,
        liked: row.liked,
      }));
      return { items, next: rows.length > 50 ? rows[49].id : null };
    });
    return { routes: [home] };
  },
});

tuneEngine();
await startService(peer, process.env);
