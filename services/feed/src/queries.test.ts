import { sql } from "drizzle-orm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { EVERYTHING } from "./ids.ts";
import { plainHome } from "./plain.ts";
import { queriesOf } from "./queries.ts";
import { feeds } from "./testing.ts";

const { db, instance } = await feeds();
await instance();

test("the query that prunes gives the plain one's page, however unevenly the sources post", async () => {
  const authors = fc.array(fc.oneof(fc.constant(2), fc.nat(3), fc.nat(30)), { maxLength: 150, size: "max" });
  const count = fc.integer({ min: 1, max: 40 });
  const property = fc.asyncProperty(authors, fc.nat(25), count, async (authors, following, count) => {
    await db.execute(sql`with no_posts as (delete from feed.posts) delete from feed.follows`);
    await db.execute(sql`
      with followed as (insert into feed.follows select 0, generate_series(1, ${following}::int))
      insert into feed.posts (id, author_id, pushed, text)
      select n, author, true, 'Hello' from unnest(${sql.param(authors)}::int[]) with ordinality as post (author, n)`);
    const ids = await queriesOf(db).home("0", { ...EVERYTHING, count });
    expect(ids.newest().map(String)).toEqual(await plainHome(db, "0", count));
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});
