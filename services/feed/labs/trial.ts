// One run of the real service on a network in which everyone follows user 0: some readers have timelines, a
// stream of posts is made, and then user 0 posts. The labs on fan-out differ in how they set it up.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "@casebook/platform/api";
import { createLog, Teardown, until } from "@casebook/platform/flow";
import { concurrently, quantile, type Setup, seededRandom, zipf } from "@casebook/platform/lab";
import { openRedis } from "@casebook/platform/redis";
import { startService } from "@casebook/platform/service";
import { sql } from "drizzle-orm";
import { api } from "../src/api.ts";
import { GENERATION, Generation } from "../src/generation.ts";
import { Ids } from "../src/ids.ts";
import { feed } from "../src/index.ts";
import { clock, pending } from "../src/schema.ts";
import { Timelines } from "../src/timelines.ts";
import { idOf, plainHome, populate, powerLaw } from "./population.ts";

interface Conditions {
  threshold: number;
  isActive(user: number): boolean;
}

export async function trials(setup: Setup) {
  const [users, postCount, readerCount] = setup.quick ? [1000, 40, 5] : [100_000, 1000, 100];
  const draw = powerLaw(users);
  // The last users are the ones whose reads are timed.
  const readers = Array.from({ length: readerCount }, (_, i) => users - 1 - i);
  const { db, tokenOf, settings } = await populate(setup, {
    users,
    followedBy: (user) => [0, ...draw(user, user >= users - readerCount ? 500 : 5)],
  });
  const env = await settings();
  const patient = { keyPrefix: "casebook:", commandTimeout: 60_000, socketTimeout: 60_000 };
  const redis = await openRedis(env.REDIS_URL, createLog("lab", "error"), patient);
  setup.defer(() => redis.disconnect());
  const timelines = new Timelines(redis, new Generation(db, redis), 3600);
  const redisMb = async () => Number(/used_memory:(\d+)/.exec(await redis.info("memory"))?.[1]) / 1e6;

  // The popular post more than others, though not in proportion.
  const author = zipf(users, 0.5, seededRandom(2));
  const authors = await Promise.all(
    Array.from({ length: postCount }, (_, i) => tokenOf(i === 0 ? 0 : author())),
  );

  /** With no posts yet, every timeline is empty, and Postgres need not be asked. */
  async function startAfresh(isActive: Conditions["isActive"]) {
    await db.execute(sql`truncate feed.posts, feed.celebrities`);
    await redis.flushall();
    const [{ generation = "" } = {}] = await db.select({ generation: GENERATION }).from(clock);
    const empty = async () => Ids.of([]);
    await concurrently(users, 500, async (user) => {
      if (isActive(user)) await timelines.rebuild({ id: idOf(user), version: 0, generation }, empty);
    });
  }

  const run = ({ threshold, isActive }: Conditions) =>
    Teardown.after(async (defer) => {
      const service = await startService(feed, { ...env, FEED_THRESHOLD: String(threshold) });
      defer(service.stop);
      const post = (token?: string) => connect(service.url, token)(api.createPost, { body: { text: "Hi" } });
      const home = async (user: number) => connect(service.url, await tokenOf(user))(api.home);
      // The first event waits for the consumer to join its group.
      await post(await tokenOf(users - 1));
      await service.catchUp();
      await startAfresh(isActive);
      await service.catchUp();

      const seconds = await concurrently(1, 1, async () => {
        await concurrently(postCount, 20, (i) => post(authors[i]));
        await service.catchUp();
      });
      const metrics = await (await fetch(`${service.url}/metrics`)).text();
      const writes = Number(/feed_pushes_total\{fate="written"\} (\d+)/.exec(metrics)?.[1]);
      const megabytes = await redisMb();

      const readMs: number[] = [];
      for (const reader of readers) {
        const headers = { authorization: `Bearer ${await tokenOf(reader)}` };
        const response = await fetch(service.url + api.home.path, { headers });
        readMs.push(Number(/dur=([\d.]+)/.exec(response.headers.get("server-timing") ?? "")?.[1]));
        const { items } = api.home.response.parse(await response.json());
        assert.deepEqual(
          items.map((item) => item.id),
          await plainHome(db, idOf(reader), 50),
        );
      }

      const star = await tokenOf(0);
      const began = performance.now();
      const { id } = await post(star);
      await until("the post to show", async () => (await home(users - 1)).items[0]?.id === id);
      const visibleMs = performance.now() - began;
      while ((await db.$count(pending)) > 0) await sleep(5);
      const deliveredMs = performance.now() - began;

      return {
        writesPerPost: writes / postCount,
        seconds,
        megabytes,
        readMs: quantile(readMs, 0.5),
        visibleMs,
        deliveredMs,
      };
    });

  const method = `${users.toLocaleString("en-US")} users follow one star, and 5 others by Zipf 1; ${readerCount} readers follow 500. Timelines start empty, and get ${postCount.toLocaleString("en-US")} posts: one by the star, and the rest by authors drawn by Zipf 0.5.`;
  return { users, run, method };
}
