import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { issueKey } from "@casebook/platform/identity";
import { scratchDirectory } from "@casebook/platform/servers";
import { afterTest, faultyLink, sandbox, statusOf } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { api } from "./api.ts";
import { gateway } from "./index.ts";
import { standIns } from "./testing.ts";

const box = await sandbox();
const directory = scratchDirectory(box.defer);
const [file, accessLog] = [join(directory, "limits.yaml"), join(directory, "access.log")];
function save(text) {
  writeFileSync(`${file}.new`, text);
  renameSync(`${file}.new`, file);
}
save("limits: []");

// Patient, so that a busy machine cannot turn an exact limit into a local one.
const settings = { GATEWAY_LIMITS: file, LIMITS_PATIENCE_MS: "10000", LOG_LEVEL: "silent" };
const one = await box.start(gateway, { ...settings, GATEWAY_ACCESS_LOG: accessLog });
const two = await box.start(gateway, { ...settings, GATEWAY_TRUSTED_PROXIES: "loopback, 10.0.0.0/8" });
const operator = connect(one.url, await box.token({ operator: true }));

let names = 0;
const TRY = "/api/gateway/try/token-bucket";
async function enforce(...rules) {
  const usual = () => ({ name: `rule${names++}`, path: "/api/gateway/try/*", per: "everyone", window: "7d" });
  save(stringify({ limits: rules.map((rule) => ({ ...usual(), ...rule })) }));
  await Promise.all([one.catchUp(), two.catchUp()]);
}

const send = ({ on = one, path = TRY, token, from, method } = {}) =>
  fetch(on.url + path, {
    method,
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...(from && { "x-forwarded-for": from }) },
  });
async function statuses(...requests) {
  const seen = [];
  for (const request of requests) seen.push((await send(request)).status);
  return seen;
}
async function keyOf(user, rules = [{ effect: "allow", path: "/**" }]) {
  const id = BigInt(++names);
  return {
    id: String(id),
    token: (await issueKey(box.db, { id, userId: BigInt(user.id), name: "", rules })).key,
  };
}

test("two gateways admit exactly the limit between them, and say what is left", async () => {
  await enforce({ name: "weekly", limit: 50, algorithm: "sliding-log" });
  const first = await send();
  expect([first.headers.get("ratelimit"), first.headers.get("ratelimit-policy")]).toEqual([
    '"weekly";r=49;t=604800',
    '"weekly";q=50;w=604800',
  ]);
  const rest = await Promise.all(Array.from({ length: 120 }, (_, i) => send({ on: [one, two][i % 2] })));
  expect(rest.filter((response) => response.ok)).toHaveLength(49);

  const refused = await send();
  const wait = refused.headers.get("retry-after");
  expect([refused.status, refused.headers.get("ratelimit")]).toEqual([429, `"weekly";r=0;t=${wait}`]);
  expect((await refused.json()).detail).toBe(`The limit "weekly" is used up: try again in ${wait} s.`);
});

test("rules count by user, key and address, and can single some out", async () => {
  const [ada, lin, vip] = [await box.user(), await box.user(), await box.user()];
  const [key, otherKey] = [await keyOf(ada), await keyOf(ada)];
  await enforce({ per: "user", limit: 2, except: { users: [vip.id] } });
  expect(await statuses(ada, key, otherKey, lin, {}, {}, {}, vip, vip, vip)).toEqual([
    200,
    200,
    429,
    ...Array(7).fill(200),
  ]);
  await enforce({ per: "key", limit: 1 });
  expect(await statuses(key, key, otherKey, ada, ada)).toEqual([200, 429, 200, 200, 200]);
  await enforce({ per: "caller", limit: 1 });
  expect(await statuses(ada, key, lin, {}, {})).toEqual([200, 429, 200, 200, 429]);
  await enforce({ limit: 1, only: { keys: [key.id], addresses: ["192.0.2.0/24"] } });
  expect(await statuses(key, otherKey, { on: two, from: "192.0.2.1" })).toEqual([200, 200, 429]);
});

test("a rule holds however its path is spelt, and a refused call is charged to no other", async () => {
  await enforce({ limit: 3 }, { limit: 1, methods: ["GET"], path: TRY });
  const spellings = [`${TRY}/`, `${TRY}?x`, "/api//gateway/try/%74oken-bucket"].map((path) => ({ path }));
  expect(await statuses({}, { method: "HEAD" }, ...spellings)).toEqual([200, 429, 429, 429, 429]);
  const other = { path: "/api/gateway/try/sliding-log" };
  expect(await statuses({ path: TRY.replace("try", "TRY") }, other, other, other)).toEqual([
    404, 200, 200, 429,
  ]);
});

test("X-Forwarded-For counts only as far as trusted proxies wrote it", async () => {
  await enforce({ per: "address", limit: 1 });
  expect(await statuses({ from: "192.0.2.1" }, { from: "192.0.2.2" })).toEqual([200, 429]);
  const proxied = (...chains) => statuses(...chains.map((from) => ({ on: two, from })));
  expect(await proxied("192.0.2.1", "192.0.2.2, 10.1.1.1", "192.0.2.9, 192.0.2.1", "junk")).toEqual([
    200, 200, 429, 429,
  ]);
  expect(await proxied("2001:db8::1", "2001:DB8:0:0:ff::2", "2001:db8:0:1::1", "::ffff:192.0.2.1")).toEqual([
    200, 429, 200, 429,
  ]);
});

test("a leaky bucket holds calls back and lets them through in order", async () => {
  const arrivals = [];
  await standIns(box.db, one.url)("drip", (_req, res) => res.end(String(arrivals.push(performance.now()))));
  await enforce({ path: "/api/drip/**", algorithm: "leaky-bucket", limit: 10, window: "1s", burst: 4 });
  const began = performance.now();
  const responses = await Promise.all([1, 2, 3, 4].map(() => send({ path: "/api/drip/x" })));
  expect(responses.map((response) => response.headers.has("ratelimit") && response.status)).toEqual([
    200, 200, 200, 200,
  ]);
  // A slow machine can only make this longer.
  expect(arrivals[3] - began).toBeGreaterThan(290);
});

test("a bad token or a key's rules stop a request at the door, and guessing is limited", async () => {
  await enforce({ per: "address", limit: 4 });
  const key = await keyOf(await box.user(), [{ effect: "allow", path: "/api/shortener/**" }]);
  const [forged, madeUp] = [{ token: "forged" }, { token: "cbk_madeUp" }];
  expect(await statuses(forged, madeUp, key, forged, forged)).toEqual([401, 401, 403, 401, 429]);
  // Someone whose token has expired must be able to sign in. There is no accounts here to ask.
  expect(await statuses({ ...forged, path: "/api/accounts/tokens", method: "POST" })).toEqual([503]);
});

test("an edit takes effect by itself, and a bad or missing file leaves the old rules and their counts", async () => {
  await enforce({ limit: 1 });
  const good = readFileSync(file, "utf8");
  expect(await statuses({})).toEqual([200]);
  for (const [spoil, why] of [
    [() => save(good.replace("limit: 1", "limit: many")), /limits\.yaml:6: limit must be a whole number/],
    [() => rmSync(file), /cannot be read \(ENOENT\)/],
    [() => save(good), /^null$/],
  ]) {
    spoil();
    await one.catchUp();
    expect(String((await operator(api.limits)).refused)).toMatch(why);
    expect(await statuses({})).toEqual([429]);
  }
  save(good.replace("limit: 1", "limit: 2"));
  await until("the edit", async () => (await send()).ok);

  save("limits: 5");
  await expect(box.start(gateway, settings)).rejects.toThrow("limits.yaml:1: limits must be a list");
});

test("with Redis frozen, requests are still answered and still limited", async () => {
  await enforce({ limit: 3 });
  const link = await faultyLink(box.env.REDIS_URL, afterTest);
  const cutOff = await box.start(gateway, { ...settings, LIMITS_PATIENCE_MS: "", REDIS_URL: link.url });
  afterTest(cutOff.stop);
  link.become("frozen");
  expect(await statuses(...Array(5).fill({ on: cutOff }))).toEqual([200, 200, 200, 429, 429]);
});

test("the default rules stop a run of sign-ins from one address", async () => {
  const usual = await box.start(gateway, { ...settings, GATEWAY_LIMITS: "" });
  afterTest(usual.stop);
  const seen = await statuses(...Array(31).fill({ on: usual, method: "POST", path: "/api/accounts/tokens" }));
  expect(seen.indexOf(429)).toBe(30);
});

test("the hottest paths and callers are shown, to an operator alone", async () => {
  await enforce();
  const user = await box.user();
  for (let i = 0; i < 200; i++)
    await Promise.all([
      send({ ...user, path: `/api/viral?n=${i}` }),
      send({ ...user, path: `/api/gateway/cold/${i}` }),
    ]);
  expect((await operator(api.hotKeys)).items[0]).toEqual({ key: "/api/viral", count: 200 });
  expect((await operator(api.hotKeys, { query: { by: "caller" } })).items[0]).toEqual({
    key: `user ${user.id}`,
    count: 400,
  });
  expect(await statusOf(connect(one.url, user.token)(api.hotKeys))).toBe(403);
});

test("the access log is in combined format, and holds no token", async () => {
  const { id, token } = await box.user();
  const headers = {
    authorization: `Bearer ${token}`,
    referer: `http://a.example/?t=${token}`,
    "user-agent": 'x" é',
  };
  await fetch(`${one.url}${TRY}?token=${token}`, { headers });
  await statuses({ path: "/api/accounts/sign-in-links/s3cret" }, { path: `/a/${token}/cbk_s3cret` });
  const lines = async () =>
    one.catchUp().then(() => readFileSync(accessLog, "utf8").trim().split("\n").slice(-3));
  await until("the last line", async () => (await lines())[2].includes("GET /a/"));
  expect(
    (await lines()).map((line) =>
      line.replace(/\[\d\d\/\w{3}\/\d{4}(:\d\d){3} \+0000\](.* \d{3}) [1-9]\d+/, "[]$2"),
    ),
  ).toEqual([
    `127.0.0.1 - ${id} [] "GET ${TRY} HTTP/1.1" 200 "http://a.example/" "x\\x22 \\xe9"`,
    '127.0.0.1 - - [] "GET /api/accounts/sign-in-links/- HTTP/1.1" 503 "-" "node"',
    '127.0.0.1 - - [] "GET /a/-/- HTTP/1.1" 404 "-" "node"',
  ]);
});
