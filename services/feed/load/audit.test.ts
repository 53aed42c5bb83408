// An audit is worth only as much as what it can catch.
import { until } from "@casebook/platform/flow";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { feeds } from "../src/testing.ts";
import { audit } from "./audit.ts";

const { db, redis, instance, member, timelineKeys } = await feeds();
const { url, catchUp } = await instance();

const STRAY = "Posts stored twice, refused or never asked for";
const unharmed = async () => {};

test.each([
  ["all is well", "acknowledged", unharmed, []],
  ["an answer was lost", "unknown", unharmed, []],
  ["a refused post was stored", "refused", unharmed, [STRAY]],
  [
    "an acknowledged post is gone",
    "acknowledged",
    (id) => db.execute(sql`delete from feed.posts where id = ${id}`),
    ["Posts missing or changed"],
  ],
  ["a post was stored twice", "unknown", (_id, author, text) => author.post(text), [STRAY]],
  [
    "a timeline has lost a post",
    "acknowledged",
    async (_id, author) => {
      const key = (await timelineKeys()).find((key) => key.endsWith(author.id));
      await redis.set(key, await redis.getrangeBuffer(key, 0, 23));
    },
    ["Homes that differ from the plain query"],
  ],
  [
    "a fan-out never ended",
    "acknowledged",
    (id, author) => db.execute(sql`insert into feed.pending values (${id}::bigint << 1, ${author.id})`),
    ["Fan-outs unfinished"],
  ],
])("when %s", async (_, outcome, harm, findings) => {
  const author = await member(url);
  const [first, text] = [`${author.id} first`, `${author.id} second`];
  const ledger = [
    { outcome: "acknowledged", authorId: author.id, text: first, id: await author.post(first) },
    { outcome, authorId: author.id, text, id: await author.post(text) },
  ];
  await until("a timeline", async () => (await author.tier()) === "redis");
  await catchUp();
  await harm(ledger[1].id, author, text);
  await catchUp();

  const prepared = { runs: [{ url, tag: author.id }], members: [{ ...author, sources: [] }] };
  const { claims } = await audit(db, "1", ledger, prepared);
  await db.execute(sql`delete from feed.pending`);
  expect(claims.filter((claim) => !claim.holds).map((claim) => claim.text)).toEqual(findings);
});
