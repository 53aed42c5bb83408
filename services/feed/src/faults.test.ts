// The feed while its fan-out is late, a commit is slow, or Redis cannot be trusted.
import { EventEmitter, once } from "node:events";
import { lockAll, transaction } from "@casebook/platform/db";
import { until } from "@casebook/platform/flow";
import { concurrently } from "@casebook/platform/lab";
import { openRedis } from "@casebook/platform/redis";
import { Scratch } from "@casebook/platform/servers";
import { afterTest, faultyLink, log } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import pg from "pg";
import { expect, test, vi } from "vitest";
import { api } from "./api.ts";
import { MAX_SHARE } from "./fanout.ts";
import { MAX_PENDING } from "./moment.ts";
import { plainHome } from "./plain.ts";
import { feeds } from "./testing.ts";
import { Timelines } from "./timelines.ts";

/** A reader who follows an author, and whose timeline is in Redis. */
async function world(settingsFor = async (_box) => ({})) {
  const box = await feeds(afterTest);
  const instance = await box.instance({ LOG_LEVEL: "silent", ...(await settingsFor(box)) });
  const [reader, author] = [await box.member(instance.url), await box.member(instance.url)];
  const warm = () => until("a timeline", async () => (await reader.tier()) === "redis");
  await reader.follow(author);
  await warm();
  return { ...box, ...instance, reader, author, warm };
}

/** Takes a lock in a transaction, and returns the way to end that. */
async function holding(db, name) {
  const signals = new EventEmitter();
  const ended = transaction(db, async (tx) => {
    await tx.execute(sql`set local idle_in_transaction_session_timeout = 0`);
    await lockAll(tx, [name]);
    signals.emit("held");
    await once(signals, "release");
  });
  await once(signals, "held");
  async function release() {
    signals.emit("release");
    await ended;
  }
  afterTest(release);
  return release;
}

test("what is new includes a post whose fan-out is late, however many are", async () => {
  const { db, reader, author, member, url, catchUp } = await world();
  const since = await author.post();
  await catchUp();
  const release = await holding(db, "outbox feed");
  const late = await author.post();
  expect(await reader.home({ since })).toEqual([late]);

  const stranger = await member(url);
  await concurrently(MAX_PENDING, 50, () => stranger.post());
  expect([await reader.home({ since }), await reader.tier()]).toEqual([[late], "postgres"]);
  await release();
  await catchUp();
  expect([await reader.home({ since }), await reader.home({ since: late })]).toEqual([[late], []]);
});

test("no post can overtake one that is slow to commit", async () => {
  const { db, reader, author, instance } = await world();
  const other = await instance({ LOG_LEVEL: "silent" });
  await db.execute(sql`
    create function stall() returns trigger language plpgsql as $$
      begin perform pg_advisory_xact_lock(hashtextextended('gate', 0)); return null; end $$;
    create constraint trigger stall after insert on feed.posts initially deferred
      for each row when (new.text = 'slow') execute function stall()`);
  const blocked = async () =>
    (
      await db.execute(sql`
      select from pg_stat_activity
      where datname = current_database() and wait_event_type = 'Lock' and query like '%feed%clock%'`)
    ).rowCount;

  const release = await holding(db, "gate");
  const slow = author.post("slow");
  await until("the first post to stall", async () => (await blocked()) >= 1);
  const quick = reader.at(other.url).post("quick");
  await until("the second to wait for it", async () => (await blocked()) >= 2);
  await release();
  const ids = [await quick, await slow];
  expect(await reader.home()).toEqual(ids);
});

test("a large fan-out lets a small one through before it ends", async () => {
  const { db, reader, author, catchUp } = await world(async () => ({ FEED_THRESHOLD: "1000000" }));
  await db.execute(
    sql`insert into feed.follows select generate_series(1, ${2 * MAX_SHARE}::int), ${author.id}`,
  );
  const push = vi.spyOn(Timelines.prototype, "push");
  afterTest(() => push.mockRestore());

  const release = await holding(db, "outbox feed");
  // The large one's last follower is the reader, and the small one's is no one.
  const [large, small] = [await author.post(), await reader.post()];
  await release();
  await catchUp();
  const reaching = push.mock.calls.flatMap(([, pushes]) => pushes.filter(([to]) => to === reader.id));
  expect([...new Set(reaching.map(([, id]) => String(id)))]).toEqual([small, large]);
  expect(await reader.home()).toEqual([small, large]);
});

test("an idle reader is not pushed to, and finds everything on their return", async () => {
  const { redis, timelineKeys, reader, author, catchUp } = await world();
  const [key] = await timelineKeys();
  expect(await redis.ttl(key)).toBeGreaterThan(2 * 86_400);
  await redis.pexpireat(key, 1);
  const id = await author.post();
  await catchUp();
  expect([await timelineKeys(), await reader.home()]).toEqual([[], [id]]);
});

test("reads go on while Redis is cut off or frozen, and its timelines miss nothing", async () => {
  let link;
  const { db, reader, author, catchUp, warm } = await world(async ({ env }) => {
    link = await faultyLink(env.REDIS_URL, afterTest);
    return { REDIS_URL: link.url };
  });
  for (const fault of ["cut", "frozen"]) {
    link.become(fault);
    const id = await author.post();
    expect([(await reader.home())[0], await reader.tier()]).toEqual([id, "postgres"]);
    link.become("healthy");
    await catchUp();
    await warm();
    expect(await reader.home()).toEqual(await plainHome(db, reader.id));
  }
});

test("a Redis that restarts from an old snapshot is not believed", async () => {
  const server = await new Scratch(afterTest).server("redis");
  const { reader, author, catchUp, warm } = await world(async () => ({ REDIS_URL: server.url }));
  const redis = await openRedis(server.url, log, { commandTimeout: 10_000, socketTimeout: 10_000 });
  await redis.save().finally(() => redis.disconnect());
  const id = await author.post();
  await catchUp();
  await server.child.stop();
  await server.child.start();
  await warm();
  expect(await reader.home()).toEqual([id]);
});

test("in a Redis Cluster, a replica that takes over without the last pushes is not believed", async () => {
  const { url, nodes } = await new Scratch(afterTest).cluster("redis");
  const { reader, author, catchUp, warm } = await world(async () => ({ REDIS_URL: url }));
  const patient = { commandTimeout: 10_000, socketTimeout: 10_000 };
  const clients = await Promise.all(nodes.map((node) => openRedis(node.url, log, patient)));
  for (const client of clients) afterTest(() => client.disconnect());
  const replicas = clients.slice(3);
  const copies = async () => (await Promise.all(replicas.map((replica) => replica.keys("*{home*")))).flat();
  await until("a copy of the timeline", async () => (await copies()).length > 0);
  for (const replica of replicas) {
    await replica.config("SET", "masterauth", "wrong");
    await replica.client("KILL", "TYPE", "master");
  }
  const id = await author.post();
  await catchUp();

  // The old primaries live on, so no broken connection gives the change away.
  for (const [shard, replica] of replicas.entries()) {
    await replica.cluster("FAILOVER", "TAKEOVER");
    await until("the primary to step down", async () => (await nodes[shard].role()) === "replica");
  }
  expect(await reader.home()).toEqual([id]);
  await warm();
  expect(await reader.home()).toEqual([id]);
});

test("a cold page of 200 takes no more queries than a cold page of 5", async () => {
  const { reader, author, catchUp, flushRedis, instance } = await world();
  await concurrently(250, 50, () => author.post());
  await catchUp();
  const query = vi.spyOn(pg.Client.prototype, "query");
  afterTest(() => query.mockRestore());

  async function queriesFor(limit) {
    const cold = reader.at((await instance({ LOG_LEVEL: "silent" })).url);
    await flushRedis();
    query.mockClear();
    expect((await cold.call(api.home, { query: { limit } })).items).toHaveLength(limit);
    return query.mock.calls.filter(([{ text }]) => /"feed"\."(posts|people)"/.test(text)).length;
  }
  // The moment, the reader, the rebuild and the posts. A Redis that is slow to answer can add one or two.
  for (const limit of [5, 200]) expect(await queriesFor(limit)).toBeLessThanOrEqual(7);
});
