import { once } from "node:events";
import { request } from "node:http";
import { connect } from "@casebook/platform/api";
import { sandbox, statusOf } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { api } from "./api.ts";
import { accounts } from "./index.ts";

const box = await sandbox();
const [one, two] = [await box.start(accounts), await box.start(accounts)];
const operator = connect(one.url, await box.token({ operator: true }));
const as = async (handle, more) =>
  connect(one.url, (await operator(api.issueToken, { body: { handle, ...more } })).token);
const keyWith = (call, ...rules) => call(api.createKey, { body: { name: "an application", rules } });

/** The path is sent as it is written, which `fetch` would not do. */
async function statusAt(path, key, method = "GET") {
  const [response] = await once(
    request(two.url, { path, method, headers: { authorization: `Bearer ${key}` } }).end(),
    "response",
  );
  return response.resume().statusCode;
}

test("a key acts as its owner on the service's own port, only where a rule allows it and none denies it", async () => {
  const ada = await as("ada");
  const { key: narrow } = await keyWith(ada, { methods: ["GET"], path: "/api/*/me" });
  expect(await connect(two.url, narrow)(api.me)).toMatchObject({ handle: "ada" });
  expect(await statusAt("/api/accounts/availability?handle=x", narrow)).toBe(403);

  const { key } = await keyWith(ada, { path: "/api/accounts/**" }, { effect: "deny", path: "/**/me" });
  expect(await statusAt("/api/accounts/availability?handle=x", key)).toBe(200);
  for (const path of ["me", "me/", "%6de", "x/../me", "/me", "me#x", "me?/x"])
    expect([path, await statusAt(`/api/accounts/${path}`, key)]).toEqual([path, 403]);
  expect([await statusAt("/api/accounts/me", key, "HEAD"), await statusAt("/api/accounts/ME", key)]).toEqual([
    403, 404,
  ]);
});

test("no key can make keys, see devices or operate, whoever made it", async () => {
  const call = connect(two.url, (await keyWith(await as("root", { operator: true }), { path: "/**" })).key);
  const attempts = [keyWith(call, { path: "/**" }), call(api.listDevices), call(api.createSignInLink)];
  expect(await Promise.all(attempts.map(statusOf))).toEqual([403, 403, 403]);
});

test("a key is stored only as a hash, is listed without it, and stops working everywhere once its owner deletes it", async () => {
  const [lin, eve] = [await as("lin"), await as("eve")];
  const { key, ...first } = await keyWith(lin, { path: "/**" });
  const second = await keyWith(lin, { path: "/a" });
  expect(JSON.stringify((await box.db.execute(sql`select * from platform.api_keys`)).rows)).not.toContain(
    key.slice(4),
  );
  expect(await lin(api.listKeys, { query: { cursor: second.id } })).toEqual({ items: [first], next: null });
  expect((await eve(api.listKeys)).items).toEqual([]);

  const params = { id: first.id };
  expect([await statusOf(eve(api.deleteKey, { params })), await statusAt("/api/accounts/me", key)]).toEqual([
    404, 200,
  ]);
  await lin(api.deleteKey, { params });
  await two.catchUp();
  expect([await statusAt("/api/accounts/me", key), await statusOf(connect(one.url, key)(api.me))]).toEqual([
    401, 401,
  ]);
});

test.each([
  [[]],
  [[{ path: "api" }]],
  [[{ path: "/a*" }]],
  [[{ path: "/a/../b" }]],
  [[{ path: "/a".repeat(17) }]],
])("the rules %j are refused", async (rules) => {
  expect(await statusOf(keyWith(await as("careless"), ...rules))).toBe(400);
});
