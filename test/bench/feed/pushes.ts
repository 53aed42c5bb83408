// Followers reached a second, with every timeline full. Casebook is timed from the request that posts; the peer
// is handed the post, and so is spared HTTP, the commit and the event log.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { api } from "@casebook/feed/api";
import { idOf, populate } from "@casebook/feed/population";
import { connect } from "@casebook/platform/api";
import { atLeast, atMost, concurrently, type Experiment } from "@casebook/platform/lab";
import { Redis } from "ioredis";
import { figure, startFeed } from "./casebook.ts";

const CAP = 500;
const AUTHORS = 100;
const AT_ONCE = 8;

export const pushes: Experiment = async (setup) => {
  const [followers, posts] = setup.quick ? [50, 20] : [2000, 400];
  const authors = Array.from({ length: AUTHORS }, (_, author) => author);
  const population = await populate(setup, {
    users: AUTHORS + followers,
    followedBy: (user) => (user < AUTHORS ? [] : authors),
  });
  await population.addPosts(Array.from({ length: CAP }, (_, n) => n % AUTHORS));
  const readers = Array.from({ length: followers }, (_, i) => AUTHORS + i);
  const casebook = await startFeed(setup, { ...population, readers });
  const tokens = await Promise.all(authors.map(population.tokenOf));
  const pool = population.db.$client;

  async function written() {
    const metrics = await (await fetch(`${casebook.url}/metrics`)).text();
    return Number(/feed_pushes_total\{fate="written"\} (\d+)/.exec(metrics)?.[1]);
  }

  async function throughCasebook() {
    const before = await written();
    const began = performance.now();
    await concurrently(posts, AT_ONCE, (n) =>
      connect(casebook.url, tokens[n % AUTHORS])(api.createPost, { body: { text: "Hello" } }),
    );
    while ((await pool.query("select from feed.pending limit 1")).rowCount) await sleep(10);
    const seconds = (performance.now() - began) / 1000;
    assert.ok((await written()) - before >= posts * followers, "Some followers had no timeline");
    await casebook.check();
    return { "followers/s": (posts * followers) / seconds };
  }

  const redis = new Redis(casebook.env.REDIS_URL);
  setup.defer(() => redis.disconnect());
  // A score cannot hold an ID, so it is the time, and the ID is the member.
  let time = Date.now();
  const postAt = (time: number) => String(BigInt(time) << 16n);
  const old = Array.from({ length: CAP }, () => [++time, postAt(time)]).flat();
  await concurrently(followers, AT_ONCE, (i) => redis.zadd(`peer:${idOf(AUTHORS + i)}`, ...old));

  async function throughSortedSets() {
    const seconds = await concurrently(posts, AT_ONCE, async (n) => {
      const [score, member] = [++time, postAt(time)];
      const { rows } = await pool.query({
        name: "followers",
        text: "select to_json(array(select user_id::text from feed.follows where other_id = $1)) as ids",
        values: [idOf(n % AUTHORS)],
      });
      const pipeline = redis.pipeline();
      for (const id of rows[0].ids)
        pipeline.zadd(`peer:${id}`, score, member).zremrangebyrank(`peer:${id}`, 0, -CAP - 1);
      await pipeline.exec();
    });
    const timeline = await redis.zrevrange(`peer:${idOf(AUTHORS)}`, 0, -1);
    assert.deepEqual(
      timeline,
      Array.from({ length: CAP }, (_, age) => postAt(time - age)),
    );
    return { "followers/s": (posts * followers) / seconds };
  }

  const peer = "pipelined ZADD and trim";
  return {
    method: `${posts} posts, ${AT_ONCE} at a time, each to ${figure(followers)} followers whose timelines hold ${CAP}. Both arms list the followers from Postgres; Casebook also takes the request, commits the post and passes it through Kafka.`,
    arms: { Casebook: throughCasebook, [peer]: throughSortedSets },
    claims: (median) => [
      atLeast("timing", "Times ZADD", median("Casebook", "followers/s") / median(peer, "followers/s"), 2),
      atMost("timing", "Peak resident memory in MB", casebook.peakMb(), 300),
    ],
  };
};
