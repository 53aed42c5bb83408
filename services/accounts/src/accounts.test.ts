import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { Forwarding } from "@casebook/platform/service";
import { sandbox, statusOf } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { api } from "./api.ts";
import { accounts } from "./index.ts";
import { guesses, users } from "./schema.ts";

const box = await sandbox();
// The two share this process's four threads, and a connection to Postgres needs one too.
const settings = { ACCOUNTS_CONCURRENT_HASHES: "1" };
const [one, two] = [await box.start(accounts, settings), await box.start(accounts, settings)];
const operator = connect(one.url, await box.token({ operator: true }));

const password = "correct horse café";
const signUp = (handle, on = one) => connect(on.url)(api.signUp, { body: { handle, password } });

/** A sign-in as the gateway would pass it on from `address`. */
function signInFrom(address, body, on = one, secret = box.env.CASEBOOK_SECRET) {
  const headers = {
    "content-type": "application/json",
    ...new Forwarding(secret).headersFor(address),
  };
  return fetch(on.url + api.signIn.path, { method: "POST", headers, body: JSON.stringify(body) });
}

test("a user signs up on one instance and in on another, in any case and however é is typed", async () => {
  const { user } = await signUp("Ada");
  const { token } = await connect(two.url)(api.signIn, {
    body: { handle: "aDA", password: password.normalize("NFD"), device: "phone" },
  });
  expect(await connect(one.url, token)(api.me)).toEqual({ id: user.id, handle: "Ada" });
  const [row] = await box.db.select().from(users).where(sql`handle = 'Ada'`);
  expect(row.passwordHash).toMatch(/^scrypt\$32768\$8\$3\$/);
});

test("of those who race for a handle in different cases, one gets it", async () => {
  const available = async (handle) =>
    (await connect(one.url)(api.availability, { query: { handle } })).available;
  expect(await available("grace")).toBe(true);
  const statuses = await Promise.all(
    ["grace", "Grace", "GRACE", "gRace"].map((handle, i) => statusOf(signUp(handle, [one, two][i % 2]))),
  );
  expect(statuses.sort()).toEqual([200, 409, 409, 409]);
  await one.catchUp();
  expect([await available("GrAcE"), await available("Operator"), await statusOf(signUp("OPERATOR"))]).toEqual(
    [false, false, 409],
  );
});

test.each([
  [{ handle: "a b", password }, "handle"],
  [{ handle: "аda", password }, "handle"],
  [{ handle: "short", password: "1234567" }, "password"],
  [{ handle: "nul", password, device: "a\0b" }, "device"],
])("signing up with %o is refused, naming %s", async (body, field) => {
  await expect(connect(one.url)(api.signUp, { body })).rejects.toMatchObject({
    status: 400,
    errors: [{ field }],
  });
});

test("devices are listed in pages, and only their owner can sign them out, which holds everywhere", async () => {
  const signIn = async (handle, device) =>
    (await operator(api.issueToken, { body: { handle, device } })).token;
  const [laptop, phone, stranger] = [
    await signIn("lin", "laptop"),
    await signIn("lin", "phone"),
    await signIn("eve", "x"),
  ];
  const call = connect(one.url, laptop);
  const first = await call(api.listDevices, { query: { limit: 1 } });
  const second = await call(api.listDevices, { query: { limit: 1, cursor: first.next } });
  expect([first, second]).toMatchObject([
    { items: [{ name: "phone", current: false }] },
    { items: [{ name: "laptop", current: true }], next: null },
  ]);

  const params = { id: first.items[0].id };
  expect(await statusOf(connect(one.url, stranger)(api.removeDevice, { params }))).toBe(404);
  await call(api.removeDevice, { params });
  for (const { url } of [one, two])
    await until("the sign-out", async () => (await statusOf(connect(url, phone)(api.me))) === 401);
  expect((await call(api.listDevices)).items).toHaveLength(1);

  await call(api.signOut);
  await two.catchUp();
  expect(await statusOf(connect(two.url, laptop)(api.me))).toBe(401);
});

test("guesses are throttled across instances, without locking out the owner elsewhere", async () => {
  await signUp("target");
  const guess = (i) =>
    signInFrom("10.0.0.1", { handle: "target", password: `guess ${i}` }, [one, two][i % 2]);
  const responses = await Promise.all(Array.from({ length: 16 }, (_, i) => guess(i)));
  expect(responses.map((response) => response.status).sort()).toEqual([
    ...Array(10).fill(401),
    ...Array(6).fill(429),
  ]);

  const right = { handle: "Target", password };
  const locked = await signInFrom("10.0.0.1", right);
  expect([locked.status, Number(locked.headers.get("retry-after")) > 800]).toEqual([429, true]);
  expect((await signInFrom("10.0.0.2", right)).status).toBe(201);
  expect(JSON.stringify(await box.db.select().from(guesses))).not.toContain("10.0.0");

  await box.db.update(guesses).set({ count: 100 }).where(sql`key = 'target'`);
  expect((await signInFrom("10.0.0.3", right)).status).toBe(429);
  await box.db.update(guesses).set({ expiresAt: sql`now()` });
  expect((await signInFrom("10.0.0.1", right)).status).toBe(201);
});

test("a forged address earns no more guesses", async () => {
  await signUp("forged");
  const guess = (address) =>
    signInFrom(address, { handle: "forged", password: "wrong" }, one, "not the secret");
  await guess("10.0.0.1");
  await box.db.update(guesses).set({ count: 10 }).where(sql`key like 'forged %'`);
  expect((await guess("10.0.0.2")).status).toBe(429);
});

test("the addresses of one IPv6 subscriber share their guesses", async () => {
  await signUp("roomy");
  const guess = (address) => signInFrom(address, { handle: "roomy", password: "wrong" });
  await guess("2001:db8::1");
  await box.db.update(guesses).set({ count: 10 }).where(sql`key like 'roomy %'`);
  expect([(await guess("2001:db8::2")).status, (await guess("2001:db8:0:1::1")).status]).toEqual([429, 401]);
});

test("a flood of hashing is refused, not queued without end", async () => {
  const small = await box.start(accounts, { ACCOUNTS_CONCURRENT_HASHES: "1", ACCOUNTS_WAITING_HASHES: "1" });
  const statuses = await Promise.all(
    Array.from({ length: 30 }, (_, i) => statusOf(signUp(`flood${i}`, small))),
  );
  expect(new Set(statuses)).toEqual(new Set([200, 503]));
});

test("only an operator issues tokens, and no password opens a user made that way", async () => {
  const { token } = await operator(api.issueToken, { body: { handle: "demo" } });
  expect(
    await statusOf(connect(one.url, token)(api.issueToken, { body: { handle: "demo", operator: true } })),
  ).toBe(403);
  for (const handle of ["demo", "nobody"])
    expect((await signInFrom("10.0.0.1", { handle, password: "" })).status).toBe(401);
});

test("a sign-in link works once, and a HEAD does not use it up", async () => {
  const { path } = await operator(api.createSignInLink);
  await fetch(one.url + path, { method: "HEAD" });
  const responses = await Promise.all([one, two, one].map(({ url }) => fetch(url + path)));
  expect(responses.map((response) => response.status).sort()).toEqual([200, 410, 410]);
  const { token } = await responses.find((response) => response.ok).json();
  expect(await statusOf(connect(one.url, token)(api.createSignInLink))).toBe(200);
});

test("a user is found by handle in any case, by someone who is signed in", async () => {
  const { user, token } = await operator(api.issueToken, { body: { handle: "Findable" } });
  const find = (handle, bearer = token) => connect(two.url, bearer)(api.findUser, { params: { handle } });
  expect(await find("fINDABLE")).toEqual(user);
  expect([await statusOf(find("unheard-of")), await statusOf(find("findable", ""))]).toEqual([404, 401]);
});
