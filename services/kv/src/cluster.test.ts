import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { afterTest, statusOf } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { api } from "./api.ts";
import { kv } from "./index.ts";
import { Router } from "./router.ts";
import { kvCluster } from "./testing.ts";

const at = (bucket, key) => ({ bucket, key });
const valuesAt = async (call, params) => (await call(api.get, { params })).values;

test.each(["lsm", "btree"])(
  "on %s, a node that was down gets what it missed, deletions too, and all survives a restart",
  async (KV_ENGINE) => {
    const { on, start, stop, catchUp } = await kvCluster(afterTest, { KV_ENGINE });
    const [kept, deleted, strong] = [at("eventual", "kept"), at("eventual", "deleted"), at("strong", "kept")];
    await on("kv-3")(api.put, { params: deleted, body: { value: "old" } });
    await stop("kv-3");
    await on("kv")(api.delete, { params: deleted });
    for (const params of [kept, strong]) await on("kv-2")(api.put, { params, body: { value: "new" } });

    await stop("kv", "kv-2");
    await start("kv", "kv-2", "kv-3");
    await catchUp();
    const copies = async (params) =>
      (await on("kv")(api.copies, { params })).items.map(({ values }) => values);
    expect([await copies(kept), await copies(deleted)]).toEqual([Array(3).fill(["new"]), Array(3).fill([])]);
    expect(await until("a leader", () => valuesAt(on("kv-3"), strong).catch(() => false))).toEqual(["new"]);
  },
);

test("a node joins and another leaves under load, no call fails or misses a write, and a stale client is redirected", async () => {
  const { on, operate, start, stop, user, urlOf } = await kvCluster(afterTest);
  const change = (route, name) =>
    operate("kv-2")(route, { params: { name }, body: route === api.addNode ? {} : undefined });
  expect([await statusOf(change(api.addNode, "kv-4")), await statusOf(change(api.removeNode, "kv"))]).toEqual(
    [404, 409],
  );
  await start("kv-4");
  const router = await Router.connect(urlOf("kv"), user.id, user.token);

  let [written, isOver] = [0, false];
  async function writeAndReadBack() {
    const params = at("eventual", `key ${written++}`);
    await router.to(params)(api.put, { params, body: { value: params.key } });
    expect(await valuesAt(on("kv-4"), params)).toEqual([params.key]);
  }
  await Promise.all(Array.from({ length: 100 }, writeAndReadBack));
  const load = (async () => {
    while (!isOver) await writeAndReadBack();
  })();
  const isStable = async () => (await on("kv-2")(api.ring)).stage === "stable";
  for (const [route, name] of [
    [api.addNode, "kv-4"],
    [api.removeNode, "kv"],
  ]) {
    await change(route, name);
    await Promise.race([load, until("the ring to settle", isStable)]);
  }
  isOver = true;
  await load;
  expect(router.redirects).toBeGreaterThan(0);

  const stale = await fetch(`${urlOf("kv")}/api/kv/buckets/eventual/keys/k?ring=5`, {
    headers: { authorization: `Bearer ${user.token}` },
    redirect: "manual",
  });
  expect([stale.status, new URL(stale.headers.get("location")).search]).toEqual([308, "?ring=17"]);
  await stop("kv");
  for (let i = 0; i < written; i += 7) {
    const { items } = await on("kv-3")(api.copies, { params: at("eventual", `key ${i}`) });
    expect(Object.fromEntries(items.map(({ node, values }) => [node, values[0]]))).toEqual({
      "kv-2": `key ${i}`,
      "kv-3": `key ${i}`,
      "kv-4": `key ${i}`,
    });
  }
  // The new node is no member of the Raft group, which goes on with two.
  await until("a leader", () =>
    on("kv-4")(api.put, { params: at("strong", "k"), body: { value: 1 } }).catch(() => false),
  );
  expect(await valuesAt(on("kv-3"), at("strong", "k"))).toEqual([1]);
});

test("a name is one node's, and a directory that is damaged or another engine's stops the start with the cause", async () => {
  const { box, directory, on, stop } = await kvCluster(afterTest);
  const startAs = (KV_NODE, more) => box.start(kv, { KV_DIRECTORY: directory, KV_NODE, ...more });
  const [elsewhere] = await Promise.all([
    startAs("kv", { KV_DIRECTORY: join(directory, "another host") }),
    expect(startAs("kv")).rejects.toThrow("A node called kv is running already"),
  ]);
  const { items } = await connect(elsewhere.url, await box.token())(api.listNodes);
  expect(items.filter(({ zone }) => !zone)).toMatchObject([{ name: expect.stringMatching(/^kv-\w{6}$/) }]);

  await on("kv-3")(api.put, { params: at("eventual", "key"), body: { value: "value" } });
  await stop("kv-3");
  await expect(startAs("kv-3", { KV_ENGINE: "btree" })).rejects.toThrow("another engine's file");
  const log = join(directory, "kv-3/eventual", readdirSync(join(directory, "kv-3/eventual"))[0]);
  writeFileSync(log, readFileSync(log).fill("X", 40, 41));
  await expect(startAs("kv-3")).rejects.toThrow("1.v1.log is damaged at byte 0");
});

test("of two changes of the ring at once, one is refused", async () => {
  const { operate, start } = await kvCluster(afterTest);
  await start("kv-4", "kv-5");
  const add = (name) => operate("kv")(api.addNode, { params: { name }, body: {} }).catch(() => undefined);
  const rings = (await Promise.all(["kv-4", "kv-5"].map(add))).filter(Boolean);
  // The first may have ended before the second is looked at. Then the second builds on it.
  expect(rings.map(({ to }) => to.length).sort()).toEqual([4, 5].slice(0, Math.max(1, rings.length)));
});
