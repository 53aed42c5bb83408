import { EventEmitter, once } from "node:events";
import { eq, sql } from "drizzle-orm";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openDb } from "../db/index.ts";
import { until } from "../flow/index.ts";
import { openRedis } from "../redis/index.ts";
import { afterTest, faultyLink, log, sandbox, skip } from "../testing/index.ts";
import { Cache } from "./cache.ts";
import { createItems, itemSource, items } from "./labs/items.ts";

/** A table of `key1` to `key<count>`, and the means to run caches of it. */
async function world(count = 10) {
  const box = await sandbox(afterTest);
  await createItems(box.db, count);

  return {
    ...box,
    async instance({ db = box.db, redis = box.redis, onLoad = undefined, warm = true, ...options } = {}) {
      const cache = new Cache(db, redis, log, { ...itemSource(db, "items", onLoad), ...options });
      afterTest(() => cache.stop());
      await (warm ? cache.catchUp() : cache.sync());
      return cache;
    },
    put: (key, value) =>
      box.db.insert(items).values({ key, value }).onConflictDoUpdate({ target: items.key, set: { value } }),
    remove: (key) => box.db.delete(items).where(eq(items.key, key)),
    /** Returns the way to put Redis back as it is now. */
    async snapshotRedis() {
      const entries = await Promise.all(
        (await box.redisKeys()).map(async (key) => [key, await box.redis.get(key)]),
      );
      return async () => {
        await box.flushRedis();
        for (const [key, value] of entries) await box.redis.set(key, value);
      };
    },
  };
}

const valueIn = async (cache, key) => (await cache.get(key)).value?.value;

/** An `onLoad` that holds the first load back, after it has read Postgres. */
function slowFill() {
  const signals = new EventEmitter();
  let isFirst = true;
  return {
    begun: once(signals, "begun"),
    finish: () => signals.emit("finish"),
    async onLoad() {
      if (!isFirst) return;
      isFirst = false;
      signals.emit("begun");
      await once(signals, "finish");
    },
  };
}

test("a key comes from Postgres once, then from memory, and from Redis on another instance", async () => {
  const { instance } = await world();
  const [one, two] = [await instance(), await instance()];
  const tiers = [];
  for (const cache of [one, one, two, two]) tiers.push((await cache.get("key1")).tier);
  expect(tiers).toEqual(["postgres", "local", "redis", "local"]);
  expect(await one.get("nonsense")).toEqual({ value: undefined, tier: "filter", stale: false });
});

test("many keys are answered in order, each from its own tier", async () => {
  const { instance } = await world();
  const cache = await instance();
  const [one, two] = [(await cache.get("key1")).value, (await (await instance()).get("key2")).value];
  expect(await cache.getAll(["key2", "nonsense", "key1"])).toEqual([two, undefined, one]);
  expect(cache.reads).toMatchObject({ local: 1, redis: 1, filter: 1 });
});

test("a value from Redis is revived", async () => {
  const { instance } = await world();
  const { value } = await (await instance()).get("key1");
  const other = await instance({ revive: (json) => ({ ...json, revived: true }) });
  expect(await other.get("key1")).toMatchObject({ tier: "redis", value: { ...value, revived: true } });
});

test("an edit shows at once to a reader who knows its transaction", async () => {
  const { instance, db } = await world();
  const cache = await instance();
  await cache.get("key1");
  const [{ id }] = await db.update(items).set({ value: "new" }).returning({ id: sql`pg_current_xact_id()` });
  await cache.syncPast(Number(id));
  expect(await valueIn(cache, "key1")).toBe("new");
});

test("Redis entries all expire, at different times", async () => {
  const { instance, redis, redisKeys } = await world(20);
  const cache = await instance({ redisTtlSeconds: 1000 });
  for (let i = 1; i <= 20; i++) await cache.get(`key${i}`);
  const ttls = await Promise.all((await redisKeys()).map((key) => redis.ttl(key)));
  expect(ttls.filter((ttl) => ttl > 700 && ttl <= 1200)).toHaveLength(20);
  expect(Math.max(...ttls) - Math.min(...ttls)).toBeGreaterThan(50);
});

describe("a key that exists is never denied", () => {
  test("when another instance created it a moment ago", async () => {
    const { instance, put } = await world();
    const cache = await instance();
    for (let i = 0; i < 50; i++) {
      await put(`new${i}`, "here");
      expect(await valueIn(cache, `new${i}`)).toBe("here");
      expect((await cache.get(`new${i}`)).tier).toBe("local");
    }
  });

  test("when it was known to be missing", async () => {
    const { instance, put } = await world();
    const cache = await instance({ falsePositiveRate: 1, negativeTtlMs: 60_000 });
    expect([(await cache.get("late")).tier, (await cache.get("late")).tier]).toEqual([
      "postgres",
      "negative",
    ]);
    await put("late", "here");
    expect(await valueIn(cache, "late")).toBe("here");
  });

  test("when the read joins a load that looked before it was created", async () => {
    const { instance, put } = await world();
    const fill = slowFill();
    const cache = await instance({ falsePositiveRate: 1, onLoad: fill.onLoad });
    const early = valueIn(cache, "late");
    await fill.begun;
    await put("late", "here");
    const joiner = valueIn(cache, "late");
    fill.finish();
    expect([await early, await joiner]).toEqual([undefined, "here"]);
  });

  test("when it is created behind the scan that is building the filter", async () => {
    const { instance, db, put } = await world(15_000);
    const scan = slowFill();
    const execute = async (query) => {
      const result = await db.execute(query);
      if (Array.isArray(result.rows[0]?.keys)) await scan.onLoad();
      return result;
    };
    const cache = await instance({ db: Object.create(db, { execute: { value: execute } }), warm: false });
    await scan.begun;
    await put("behind", "here");
    await cache.sync();
    scan.finish();
    await cache.catchUp();
    expect([await valueIn(cache, "behind"), (await cache.get("unknown")).tier]).toEqual(["here", "filter"]);
  });

  test("while the filter grows", async () => {
    const { instance, db } = await world(25_000);
    const cache = await instance({ warm: false });
    const written = [];
    for (let round = 0; round < 40; round++) {
      const building = cache.catchUp();
      await db.execute(
        sql`insert into items select 'a' || ${round}::text || '-' || n, 'here' from generate_series(1, 2000) as n`,
      );
      written.push(`a${round}-1`, `a${round}-2000`);
      await Promise.all([cache.sync(), building]);
      expect(await valueIn(cache, `a${round}-7`)).toBe("here");
    }
    await cache.catchUp();
    for (const key of [...written, "key1", "key25000"]) expect(await valueIn(cache, key)).toBeDefined();
    // Twice over its first capacity, a filter that had not grown would pass about 1 in 15.
    const reads = await Promise.all(Array.from({ length: 2000 }, (_, i) => cache.get(`unknown${i}`)));
    expect(reads.filter((read) => read.tier !== "filter").length).toBeLessThan(15);
  });

  test("when the instance has missed changes", async () => {
    const { instance, db } = await world();
    const cache = await instance();
    await cache.get("key1");
    await db.execute(sql`truncate items; insert into items values ('reborn', 'here')`);
    expect([await valueIn(cache, "reborn"), await valueIn(cache, "key1")]).toEqual(["here", undefined]);
  });
});

describe("an edit shows within a second", () => {
  test("on an instance that no one told", async () => {
    const { instance, put, remove } = await world();
    const cache = await instance();
    await Promise.all([cache.get("key1"), cache.get("key2")]);
    await Promise.all([put("key1", "edited"), remove("key2")]);
    skip(1000);
    expect([await valueIn(cache, "key1"), await valueIn(cache, "key2")]).toEqual(["edited", undefined]);
  });

  test.each([true, false])(
    "when it races a slow fill (the filler hears of it first: %s)",
    async (hearsFirst) => {
      const { instance, put } = await world();
      const fill = slowFill();
      const [filler, other] = [await instance({ onLoad: fill.onLoad }), await instance()];
      const slow = valueIn(filler, "key1");
      await fill.begun;
      await put("key1", "edited");
      if (hearsFirst) await filler.sync();
      fill.finish();
      expect(await slow).toBe("value1");
      skip(1000);
      for (const cache of [other, await instance(), filler])
        expect(await valueIn(cache, "key1")).toBe("edited");
    },
  );

  test("when Redis comes back from an older snapshot, even on an instance that starts later", async () => {
    const { instance, put, snapshotRedis } = await world();
    const [one, two] = [await instance(), await instance()];
    await one.get("key1");
    const restore = await snapshotRedis();
    await put("key1", "edited");
    skip(1000);
    for (const cache of [one, two, await instance()]) {
      await restore();
      expect(await valueIn(cache, "key1")).toBe("edited");
    }
  });
});

test.each(["cut", "frozen"])(
  "with Redis %s, reads go to Postgres under the cap, and return to Redis later",
  async (fault) => {
    const { instance, env } = await world(3000);
    const link = await faultyLink(env.REDIS_URL, afterTest);
    const redis = await openRedis(link.url, log, { keyPrefix: `${env.CASEBOOK_NAMESPACE}:` });
    afterTest(() => redis.disconnect());
    let [loading, most] = [0, 0];
    async function onLoad() {
      most = Math.max(most, ++loading);
      await new Promise((resolve) => setTimeout(resolve, 20)); // A slow database, so that loads pile up.
      loading--;
    }
    const cache = await instance({ redis, onLoad, concurrentLoads: 2, keysPerLoad: 50 });

    link.become(fault);
    const values = await Promise.all(Array.from({ length: 1000 }, (_, i) => valueIn(cache, `key${i + 1}`)));
    expect(values).toEqual(values.map((_, i) => `value${i + 1}`));
    expect(most).toBe(2);
    await until("the breaker to open", () => redis.status !== "ready");

    link.become("healthy");
    const other = await instance();
    let next = 2000;
    await until(
      "Redis to be used again",
      async () => (await other.get(`key${++next}`)) && (await cache.get(`key${next}`)).tier === "redis",
    );
  },
);

test("cut off from Postgres, it serves what it has, marked stale, for a bounded time, and denies nothing", async () => {
  const { instance, env, put } = await world();
  const link = await faultyLink(env.DATABASE_URL, afterTest);
  const db = openDb(link.url);
  afterTest(() => db.$client.end());
  const cache = await instance({ db, maxStaleMs: 60_000 });
  await cache.get("key1");

  link.become("cut");
  await cache.sync().catch(() => {});
  await put("key1", "edited");
  skip(1000);
  expect(await cache.get("key1")).toEqual({ value: { value: "value1" }, tier: "local", stale: true });
  await expect(cache.get("unknown")).rejects.toThrow();
  skip(60_000);
  await expect(cache.get("key1")).rejects.toMatchObject({ status: 503 });

  link.become("healthy");
  await until("recovery", async () => (await valueIn(cache, "key1").catch(() => "")) === "edited");
});

test("whatever happens to Redis, reads agree with a plain map", async () => {
  const { instance, put, remove, snapshotRedis } = await world(0);
  const caches = [await instance({ maxEntries: 2 }), await instance({ maxEntries: 2, falsePositiveRate: 1 })];
  const snapshots = [await snapshotRedis()];
  const step = fc.record({
    action: fc.constantFrom(
      "put",
      "put",
      "remove",
      "read",
      "read",
      "read",
      "snapshot",
      "restore",
      "second passes",
      "restart",
    ),
    key: fc.nat(3),
    which: fc.nat(1000),
  });
  let run = 0;

  const property = fc.asyncProperty(fc.array(step, { minLength: 30, maxLength: 60 }), async (steps) => {
    run++;
    const truth = new Map();
    /** What each key has been within the last second. */
    const recent = new Map();
    for (const [i, { action, key: number, which }] of steps.entries()) {
      const key = `${run}/${number}`;
      if (action === "put" || action === "remove") {
        await (action === "put" ? put(key, `v${i}`) : remove(key));
        recent.set(key, [...(recent.get(key) ?? []), ...(truth.get(key) ? [truth.get(key)] : [])]);
        truth.set(key, action === "put" ? `v${i}` : undefined);
      }
      if (action === "read")
        expect([truth.get(key), ...(recent.get(key) ?? [])]).toContain(await valueIn(caches[which % 2], key));
      if (action === "snapshot") snapshots.splice(1, snapshots.length > 3 ? 1 : 0, await snapshotRedis());
      if (action === "restore") await snapshots[which % snapshots.length]();
      if (action === "second passes") {
        skip(1000);
        recent.clear();
      }
      if (action === "restart") {
        await caches[0].stop();
        caches[0] = await instance({ maxEntries: 2 });
      }
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});
