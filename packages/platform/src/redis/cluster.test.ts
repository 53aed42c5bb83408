// One Redis Cluster through the loss of a primary. Each test carries on where the one before it ended.
import { expect, test } from "vitest";
import { until } from "../flow/index.ts";
import { defineLimit } from "../limits/limit.ts";
import { SharedStore } from "../limits/shared.ts";
import { Scratch } from "../servers/index.ts";
import { afterSuite, log } from "../testing/index.ts";
import { infoOf, onServerChange, openRedis, primariesOf } from "./index.ts";

const defer = afterSuite();
const cluster = await new Scratch(defer).cluster("redis");
const quiet = log.child({}, { level: "silent" });

async function client() {
  const redis = await openRedis(cluster.url, quiet, {
    keyPrefix: "test:",
    commandTimeout: 2000,
    socketTimeout: 2000,
  });
  defer(() => redis.disconnect());
  await until("a connection", () => infoOf(redis).catch(() => false));
  return redis;
}
const [redis, listener] = [await client(), await client()];
const keys = Array.from({ length: 100 }, (_, i) => `key${i}`);
const writeAll = () => Promise.all(keys.map((key) => redis.set(key, key)));

let heard;
listener.on("message", (_channel, message) => (heard = message));
const expectHeard = (message) =>
  until("a message", async () => {
    await listener.subscribe("news").catch(() => {});
    await redis.publish("news", message).catch(() => {});
    return heard === message;
  });

test("keys are spread over three primaries, and a message reaches a subscriber on any node", async () => {
  await writeAll();
  const sizes = await Promise.all(primariesOf(redis).map((server) => server.dbsize()));
  expect(sizes.filter((size) => size > 10)).toHaveLength(3);
  expect(await Promise.all(keys.map((key) => redis.get(key)))).toEqual(keys);
  await expectHeard("before");
});

test("one script decides the limits of many clients", async () => {
  const store = new SharedStore(redis, { patienceMs: 10_000 });
  const limit = defineLimit({ name: "test", algorithm: "sliding-log", limit: 3, windowMs: 3_600_000 });
  const decisions = await Promise.all(keys.map((key) => store.take([{ limit, client: key }], 5)));
  expect(decisions.map(({ granted }) => granted)).toEqual(keys.map(() => 3));
});

test("a frozen primary costs errors on its own keys only, until its replica takes over and callers are told", async () => {
  let changes = 0;
  onServerChange(redis, () => changes++);
  const [victim] = cluster.nodes;
  process.kill(victim.child.pid, "SIGSTOP");
  const reads = await Promise.allSettled(keys.map((key) => redis.get(key)));
  expect(new Set(reads.map(({ status }) => status))).toEqual(new Set(["fulfilled", "rejected"]));

  await until("the failover", () => writeAll().catch(() => false));
  expect([await cluster.nodes[3].role(), changes > 0]).toEqual(["primary", true]);
  await expectHeard("after");
  process.kill(victim.child.pid, "SIGCONT");
});

test("a client finds the cluster again after every node was down", async () => {
  await Promise.all(cluster.nodes.map(({ child }) => child.stop()));
  await expect(redis.get("key0")).rejects.toThrow();
  await Promise.all(cluster.nodes.map(({ child }) => child.start()));
  await until("the return", () => writeAll().catch(() => false));
  await expectHeard("again");
});
