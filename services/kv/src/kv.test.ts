import { once } from "node:events";
import { until } from "@casebook/platform/flow";
import { statusOf } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { api, MAX_VALUE_BYTES } from "./api.ts";
import { MAX_SIBLINGS } from "./eventual/kinds.ts";
import { kvCluster } from "./testing.ts";

const cluster = await kvCluster();
const [one, two, three] = ["kv", "kv-2", "kv-3"].map((name) => cluster.on(name));
const operate = cluster.operate("kv");
const at = (bucket, key) => ({ bucket, key });
const put = (call, params, value, context) => call(api.put, { params, body: { value, context } });
const valuesAt = async (call, params) => (await call(api.get, { params })).values.sort();

test.each(["eventual", "strong"])(
  "in %s, any JSON put through one node is read through another, by its owner only",
  async (bucket) => {
    const params = at(bucket, "a/key with?odd#é🙂");
    const value = { text: 'quotes " \\ \n \0 \ud83d', list: [1, null, { deep: true }] };
    expect(await valuesAt(one, params)).toEqual([]);
    const { context } = await put(one, params, value);
    expect(await valuesAt(two, params)).toEqual([value]);

    const stranger = cluster.on("kv-3", await cluster.box.token());
    expect(await valuesAt(stranger, params)).toEqual([]);
    await expect(put(stranger, params, "mine", context)).rejects.toThrow(
      "context was not read from this key.",
    );
    expect(await statusOf(put(one, at(bucket, "another"), "", context))).toBe(400);

    await put(three, params, null, context);
    expect(await valuesAt(one, params)).toEqual([null]);
    await two(api.delete, { params });
    expect(await valuesAt(three, params)).toEqual([]);
  },
);

test.each(["eventual", "strong"])(
  "in %s, a value of 1 MB is stored, and what cannot be is refused with the cause",
  async (bucket) => {
    const params = at(bucket, "large");
    await put(one, params, "\x01".repeat(MAX_VALUE_BYTES));
    expect((await valuesAt(two, params))[0]).toHaveLength(MAX_VALUE_BYTES);
    const nested = JSON.parse("[".repeat(101) + "]".repeat(101));
    const refusals = [
      put(one, params, "é".repeat(MAX_VALUE_BYTES / 2 + 1)),
      put(one, params, nested),
      put(one, params, undefined),
      put(one, params, "", "forged.context"),
      put(one, params, "", ""),
      put(one, at(bucket, "🙂".repeat(256)), ""),
      put(one, at(bucket, "nul\0"), ""),
      put(one, at("no-such-bucket", "key"), ""),
    ];
    expect(await Promise.all(refusals.map(statusOf))).toEqual([413, 400, 400, 400, 400, 400, 400, 404]);
    await put(one, at(bucket, "日".repeat(256)), "the longest key");
  },
);

test("concurrent writes become siblings, even through one node, up to a cap; their context resolves them", async () => {
  const params = at("eventual", "siblings");
  const { context } = await put(one, params, "first");
  const values = Array.from({ length: MAX_SIBLINGS }, (_, i) => `by client ${i}`).sort();
  await Promise.all(values.map((value) => put(one, params, value, context)));
  await expect(put(one, params, "one too many")).rejects.toMatchObject({ status: 409 });
  const read = await two(api.get, { params });
  expect(read.values.sort()).toEqual(values);
  await put(three, params, "agreed", read.context);
  expect(await valuesAt(one, params)).toEqual(["agreed"]);
});

test("counters, registers and sets take concurrent writes through every node", async () => {
  const params = at("eventual", "merging");
  await Promise.all(
    [one, two, three, one].flatMap((call, i) => [
      call(api.addToTally, { params, body: { by: 10 } }),
      call(api.addToCounter, { params, body: { by: i - 2 } }),
      call(api.updateSet, { params, body: { add: [`item ${i}`] } }),
    ]),
  );
  await one(api.assign, { params, body: { value: "earlier" } });
  await two(api.assign, { params, body: { value: ["later"] } });
  await three(api.updateSet, { params, body: { remove: ["item 0", "never there"] } });
  const reads = [api.getTally, api.getCounter, api.getRegister, api.getSet].map((route) =>
    three(route, { params }),
  );
  expect(await Promise.all(reads)).toMatchObject([
    { value: 40 },
    { value: -2 },
    { value: ["later"] },
    { members: ["item 1", "item 2", "item 3"] },
  ]);
  expect(await statusOf(one(api.addToTally, { params, body: { by: -1 } }))).toBe(400);
  expect(await statusOf(one(api.getSet, { params: at("strong", "merging") }))).toBe(400);
});

test("in strong, of those who compare-and-set from one context, one wins", async () => {
  const params = at("strong", "lock");
  const { context } = await one(api.get, { params });
  const statuses = await Promise.all(
    [one, two, three, one, two].map((call, i) => statusOf(put(call, params, i, context))),
  );
  expect(statuses.toSorted()).toEqual([200, 409, 409, 409, 409]);
  expect(await valuesAt(three, params)).toEqual([statuses.indexOf(200)]);
  expect(await statusOf(one(api.delete, { params, query: { context } }))).toBe(409);
});

test("in strong, a put that is sent again with its Idempotency-Key applies once", async () => {
  const params = at("strong", "retried");
  const send = (call, value) => call(api.put, { params, body: { value }, idempotencyKey: "once" });
  const first = await send(one, "first");
  await put(two, params, "second");
  expect(await send(three, "first")).toEqual(first);
  expect([await valuesAt(one, params), await statusOf(send(one, "other"))]).toEqual([["second"], 422]);
});

test("only an operator makes buckets, whose quorums never change, and which every node then knows", async () => {
  const create = (call, name, body) => statusOf(call(api.createBucket, { params: { name }, body }));
  const all = { n: 3, w: 3, r: 1 };
  expect([
    await create(one, "all", all),
    await create(operate, "all", all),
    await create(operate, "all", all),
    await create(operate, "all", { ...all, w: 2 }),
    await create(operate, "odd", { n: 2, w: 3, r: 1 }),
    await create(operate, "wide", { n: 4, w: 1, r: 1 }),
  ]).toEqual([403, 200, 200, 409, 400, 409]);
  await put(three, at("all", "key"), "everywhere");
  expect((await two(api.copies, { params: at("all", "key") })).items.map(({ values }) => values)).toEqual(
    Array(3).fill(["everywhere"]),
  );
  expect((await two(api.listBuckets)).items.map(({ name }) => name)).toEqual([
    "eventual",
    "available",
    "strong",
    "all",
  ]);
});

test("with the leader cut off, it serves no stale read, the majority goes on, and both sides' writes meet after healing", async () => {
  const [strong, available] = [at("strong", "cut"), at("available", "cut")];
  await put(one, strong, "before");
  const leader = await until(
    "a leader",
    async () => (await one(api.listNodes)).items.find(({ state }) => state.raft.role === "leader")?.name,
  );
  const [inside, outside] = [cluster.on(leader), cluster.on(leader === "kv" ? "kv-2" : "kv")];
  expect(await statusOf(one(api.isolate, { params: { name: leader }, body: {} }))).toBe(403);
  await operate(api.isolate, { params: { name: leader }, body: {} });

  await until("a new leader", () => put(outside, strong, "after").catch(() => false));
  const refused = [
    inside(api.get, { params: strong }),
    put(inside, strong, "lost"),
    inside(api.get, { params: at("eventual", "cut") }),
  ];
  expect(await Promise.all(refused.map(statusOf))).toEqual([503, 503, 503]);
  await outside(api.put, { params: available, query: { via: leader }, body: { value: "minority" } });
  await put(outside, available, "majority");
  expect(await valuesAt(inside, available)).toEqual(["minority"]);

  await operate(api.heal, { params: { name: leader } });
  await cluster.whole();
  await cluster.catchUp();
  expect((await one(api.copies, { params: available })).items.map(({ values }) => values.sort())).toEqual(
    Array(3).fill(["majority", "minority"]),
  );
  expect(await until("the old leader", () => valuesAt(inside, strong).catch(() => false))).toEqual(["after"]);
});

test("a socket without the stack's secret is not taken for a node", async () => {
  const headers = {
    "x-kv-node": "kv-2",
    "x-kv-nonce": "1",
    "x-kv-proof": "0".repeat(64),
    authorization: `Bearer ${cluster.user.token}`,
  };
  const [error] = await once(new WebSocket(`${cluster.urlOf("kv")}/peers/v1`, { headers }), "error");
  expect(error.message).toContain("403");
});
