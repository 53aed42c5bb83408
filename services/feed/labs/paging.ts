// OFFSET reads every row that it skips, and shifts when a post arrives. A cursor does neither, provided that the
// index leads with the column that is fixed, and follows with the one that is ordered.
import assert from "node:assert/strict";
import { type Queries, transaction } from "@casebook/platform/db";
import { atLeast, atMost, type Experiment, quantile } from "@casebook/platform/lab";
import { type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { EVERYTHING } from "../src/ids.ts";
import { postsBy } from "../src/queries.ts";
import { idOf, populate } from "./population.ts";

const PAGE = 20;
const [BUSY, QUIET] = [idOf(0), idOf(1)];
const END_OF_TIME = EVERYTHING.before;

/** The query for the page that follows these posts. */
type Pager = (authorId: string, seen: bigint[]) => SQL;

const byCursor: Pager = (authorId, seen) => postsBy(sql`${authorId}`, seen.at(-1) ?? END_OF_TIME, 0n, PAGE);
const byOffset: Pager = (authorId, seen) => sql`${byCursor(authorId, [])} offset ${seen.length}`;

const plan = z.object({
  "Execution Time": z.number(),
  Plan: z.object({ "Shared Hit Blocks": z.number(), "Shared Read Blocks": z.number() }),
});

async function cost(tx: Queries, query: SQL) {
  const runs = [];
  for (let run = 0; run < 9; run++) {
    const { rows } = await tx.execute(sql`explain (analyze, buffers, timing off, format json) ${query}`);
    runs.push(...z.array(plan).parse(rows[0]?.["QUERY PLAN"]));
  }
  const blocks = runs.map(({ Plan }) => Plan["Shared Hit Blocks"] + Plan["Shared Read Blocks"]);
  const times = runs.map((run) => run["Execution Time"]);
  return { blocks: quantile(blocks, 0.5), ms: quantile(times, 0.5) };
}

const idsOf = async (tx: Queries, query: SQL) =>
  (await tx.execute<{ id: string }>(query)).rows.map((row) => BigInt(row.id));

export const paging: Experiment = async (setup) => {
  const count = setup.quick ? 50_000 : 1_000_000;
  const { db, addPosts } = await populate(setup, { users: 1000, followedBy: () => [] });
  await addPosts(
    Array.from({ length: count }, (_, n) => (n % (count / 10) === 1 ? 1 : n % 10 && 2 + (n % 998))),
  );
  const busyPosts = await idsOf(db, postsBy(sql`${BUSY}`, END_OF_TIME, 0n, count));
  const depth = 0.9 * busyPosts.length;

  const arm = (columns: string, pager: Pager) => async () => {
    await db.execute(sql`drop index feed.posts_of_author`);
    await db.execute(
      sql`create index posts_of_author on feed.posts (${sql.raw(columns)}) where text is not null`,
    );
    await db.execute(sql`vacuum feed.posts`);

    return transaction(db, async (tx) => {
      const deepPage = pager(BUSY, busyPosts.slice(0, depth));
      assert.deepEqual(await idsOf(tx, deepPage), busyPosts.slice(depth, depth + PAGE));
      const [deep, quiet] = [await cost(tx, deepPage), await cost(tx, pager(QUIET, []))];

      await tx.execute(sql`savepoint arrivals`);
      const seen: bigint[] = [];
      for (let page = 0; page < 10; page++) {
        seen.push(...(await idsOf(tx, pager(BUSY, seen))));
        await tx.execute(
          sql`insert into feed.posts select max(id) + 1, ${BUSY}, 0, true, 'New' from feed.posts`,
        );
      }
      await tx.execute(sql`rollback to arrivals`);

      return {
        "deep page: blocks": deep.blocks,
        "deep page: ms": deep.ms,
        "quiet author: blocks": quiet.blocks,
        "quiet author: ms": quiet.ms,
        repeats: seen.length - new Set(seen).size,
      };
    });
  };

  const [offset, cursor, reversed] = ["OFFSET", "cursor, (author, id)", "cursor, (id, author)"];
  return {
    method: `Pages of ${PAGE} from ${count.toLocaleString("en-US")} posts, by EXPLAIN ANALYZE. The deep page is ${depth.toLocaleString("en-US")} posts into a busy author's timeline; the quiet author has 10 posts. Repeats are over 10 pages, with a new post after each.`,
    arms: {
      [offset]: arm("author_id, id", byOffset),
      [cursor]: arm("author_id, id", byCursor),
      [reversed]: arm("id, author_id", byCursor),
    },
    claims(median) {
      const over = (arm: string, metric: string) => median(arm, metric) / median(cursor, metric);
      return [
        atMost("count", "Repeats with a cursor", median(cursor, "repeats"), 0),
        atLeast("count", "Repeats with OFFSET", median(offset, "repeats"), 9),
        atLeast("count", "OFFSET's blocks over the cursor's", over(offset, "deep page: blocks"), 3),
        atLeast(
          "count",
          "The reversed index's, for a quiet author",
          over(reversed, "quiet author: blocks"),
          10,
        ),
      ];
    },
  };
};
