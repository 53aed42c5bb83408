// The central promise: whatever happens, a home timeline is what one plain SQL query returns.
import { randomUUID } from "node:crypto";
import { Events, openEventLog } from "@casebook/platform/events";
import { log, statusOf } from "@casebook/platform/testing";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { api, fanoutsTopic } from "./api.ts";
import { plainHome } from "./plain.ts";
import { feeds, readAll } from "./testing.ts";
import { Timelines } from "./timelines.ts";

const USERS = 4;
const box = await feeds();
const instances = await Promise.all([0, 1].map(() => box.instance({ FEED_THRESHOLD: "1" })));
const eventLog = await openEventLog(box.env, log);
box.defer(() => eventLog.close());
const events = new Events(eventLog, box.db, log);

const WEIGHTS = {
  ...{ post: 8, delete: 1, read: 6, "follows add": 6, "follows remove": 5 },
  ...{ "mutes add": 1, "mutes remove": 2, "blocks add": 1, "blocks remove": 3 },
  ...{ redeliver: 1, evict: 1, flush: 1, race: 2, settle: 1 },
};
const step = fc.record({
  action: fc.constantFrom(...Object.entries(WEIGHTS).flatMap(([action, n]) => Array(n).fill(action))),
  on: fc.nat(1),
  who: fc.nat(USERS - 1),
  whom: fc.integer({ min: 1, max: USERS - 1 }),
  pick: fc.nat(100),
});

/** Runs `meanwhile` in the next rebuild, after Postgres has answered and before Redis is written. */
function duringNextRebuild(meanwhile) {
  const { rebuild } = Timelines.prototype;
  const spy = vi.spyOn(Timelines.prototype, "rebuild").mockImplementation(function (reader, newest) {
    spy.mockRestore();
    return rebuild.call(this, reader, (count) => newest(count).finally(meanwhile));
  });
  return () => spy.mockRestore();
}

test("every home timeline equals the plain query", { timeout: 180_000 }, async () => {
  const seen = new Set();

  const steps = fc.noBias(fc.array(step, { minLength: 80, maxLength: 100 }));
  const property = fc.asyncProperty(steps, async (steps) => {
    const users = await Promise.all(Array.from({ length: USERS }, () => box.member(instances[0].url)));
    const posts = [];
    const deletedLately = new Set();

    async function post(author) {
      const { id, delivery } = await author.call(api.createPost, { body: { text: "Hello" } });
      seen.add(`${posts.findLast((post) => post.author.id === author.id)?.delivery}, then ${delivery}`);
      posts.push({ id, author, delivery, eventId: randomUUID() });
    }
    async function settle() {
      await Promise.all(instances.map((instance) => instance.catchUp()));
      deletedLately.clear();
    }
    // It holds even before events are consumed. Only someone else's delete may take a second to show.
    async function check(user, limit) {
      const shown = await readAll((cursor) => user.call(api.home, { query: { limit, cursor } }));
      expect(shown.filter((id) => !deletedLately.has(id))).toEqual(await plainHome(box.db, user.id));
    }
    async function evict(user) {
      for (const key of await box.timelineKeys()) if (key.endsWith(`:${user.id}`)) await box.redis.del(key);
    }

    for (const { action, on, who, whom, pick } of steps) {
      const user = users[who].at(instances[on].url);
      const other = users[(who + whom) % USERS];
      const old = posts[pick % posts.length];
      const [tie, change] = action.split(" ");

      if (change) {
        const status = await statusOf(user.call(api[tie][change], { params: { userId: other.id } }));
        expect(action === "follows add" ? [200, 403] : [200]).toContain(status);
      } else if (action === "post") await post(user);
      else if (action === "read") await check(user, 3 + (pick % 10));
      else if (action === "evict") await evict(user);
      else if (action === "flush") await box.flushRedis();
      else if (action === "settle") await settle();
      else if (action === "delete" && old) {
        await old.author.call(api.deletePost, { params: { id: old.id } });
        deletedLately.add(old.id);
      } else if (action === "redeliver" && old?.delivery === "pushed") {
        // Under an ID of its own, as when a worker dies between its pushes and its commit.
        const data = { postId: old.id, authorId: old.author.id };
        await events.publish(fanoutsTopic, { id: old.eventId, key: data.authorId, data });
        seen.add("redelivered");
      } else if (action === "race") {
        await evict(user);
        const disarm = duringNextRebuild(async () => {
          await Promise.all([post(user), post(other)]);
          await settle();
          seen.add("raced");
        });
        await user.home().finally(disarm);
        await check(user, 50);
      }
    }

    await settle();
    for (const user of users) {
      for (const { url } of instances) await check(user.at(url), 50);
      seen.add(await user.tier());
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 6, endOnFailure: true });

  // Falling back to Postgres on every read would pass too, and so would steps that never met the hard cases.
  expect([...seen]).toEqual(
    expect.arrayContaining(["redis", "pushed, then pulled", "pulled, then pushed", "redelivered", "raced"]),
  );
});
