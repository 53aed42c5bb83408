import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { connect } from "@casebook/platform/api";
import { migrate } from "@casebook/platform/db";
import { until } from "@casebook/platform/flow";
import { Users } from "@casebook/platform/identity";
import { scratchDirectory } from "@casebook/platform/servers";
import { Forwarding } from "@casebook/platform/service";
import { afterTest, sandbox, statusOf } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { api } from "./api.ts";
import { accounts } from "./index.ts";

const box = await sandbox();
const settings = { LIMITS_PATIENCE_MS: "10000" };
const [one, two] = [await box.start(accounts, settings), await box.start(accounts, settings)];
const operatorToken = await box.token({ operator: true });
const [operator, operatorOnTwo] = [one, two].map(({ url }) => connect(url, operatorToken));
const as = async (handle) => connect(one.url, (await operator(api.issueToken, { body: { handle } })).token);
const available = async (query, call = operator) => (await call(api.availability, { query })).available;
const ask = (query, headers) => fetch(`${one.url}${api.availability.path}?${query}`, { headers });

test("a free handle is answered by the filter, and a taken one by Postgres, at once here and soon everywhere", async () => {
  const servedBy = async (handle) =>
    (await ask(`handle=${handle}`, { authorization: `Bearer ${operatorToken}` })).headers.get(
      "server-timing",
    );
  await until("the filter", async () => (await servedBy("Newcomer")).includes("desc=filter"));
  await as("newcomer");
  expect([await available({ handle: "Newcomer" }), await servedBy("Newcomer")]).toEqual([
    false,
    expect.stringContaining("desc=postgres"),
  ]);
  await until("the other instance", async () => !(await available({ handle: "newcomer" }, operatorOnTwo)));
});

test("no taken name is called free and no free one taken, as the filter outgrows its size", async () => {
  await box.db.execute(
    sql`insert into accounts.names select 'n' || 2 * n, n from generate_series(1, 30000) as n`,
  );
  for (let pass = 0; pass < 2; pass++) {
    await one.catchUp();
    const numbers = Array.from({ length: 150 }, (_, i) => 1 + i * 397);
    const answers = await Promise.all(numbers.map((n) => available({ handle: `n${n}` })));
    expect(answers).toEqual(numbers.map((n) => n % 2 === 1));
  }
});

test("a phone number is one name however it is written, and is free again once given up", async () => {
  const [ada, lin] = [await as("ada"), await as("lin")];
  expect(await ada(api.setPhone, { body: { phone: "020 7946 0018", country: "gb" } })).toEqual({
    phone: "+442079460018",
  });
  for (const phone of ["+44 (0)20 7946-0018", "＋４４２０７９４６００１８"])
    expect(await available({ phone })).toBe(false);

  await lin(api.setPhone, { body: { phone: "+1 202 555 0143" } });
  expect(await statusOf(lin(api.setPhone, { body: { phone: "+442079460018" } }))).toBe(409);
  expect((await lin(api.me)).phone).toBe("+12025550143");

  const body = { handle: "late", password: "long enough", phone: "(202) 555-0143", country: "US" };
  await expect(operator(api.signUp, { body })).rejects.toMatchObject({
    status: 409,
    errors: [{ field: "phone" }],
  });
  await lin(api.removePhone);
  expect([
    await available({ phone: "+12025550143" }),
    await statusOf(operator(api.signUp, { body })),
  ]).toEqual([true, 200]);
});

test.each([
  ["", "handle or phone is required"],
  ["handle=a&phone=1", "only one of them"],
  ["phone=+12025550143", "%2B in a URL"],
  ["phone=%2B1202", "phone is not a valid number."],
  ["phone=2025550143&country=XX", "country must be a code"],
  ["phone=%2B12025550143%20ext.%205", "must not have an extension"],
])("asking %j gets 400, saying %j", async (query, detail) => {
  expect(await (await ask(query)).json()).toMatchObject({
    status: 400,
    detail: expect.stringContaining(detail),
  });
});

test("checks are limited by address, phone numbers far more tightly", async () => {
  const from = (address) => new Forwarding(box.env.CASEBOOK_SECRET).headersFor(address);
  const phone = "phone=%2B12025550100";
  const responses = await Promise.all(Array.from({ length: 25 }, () => ask(phone, from("192.0.2.1"))));
  const refused = responses.filter(({ status }) => status === 429);
  expect([refused.length, refused[0].headers.get("ratelimit")]).toEqual([
    5,
    expect.stringMatching(/^"phone-checks";r=0;t=\d+$/),
  ]);
  const others = [await ask("handle=free", from("192.0.2.1")), await ask(phone, from("192.0.2.2"))];
  expect(others.map(({ status }) => status)).toEqual([200, 200]);
});

test("users stored under the first schema keep their handles", async () => {
  const [old, directory] = [await sandbox(afterTest), scratchDirectory(afterTest)];
  cpSync(accounts.migrations, directory, { recursive: true });
  const journal = join(directory, "meta/_journal.json");
  writeFileSync(
    journal,
    JSON.stringify({ entries: JSON.parse(readFileSync(journal, "utf8")).entries.slice(0, 1) }),
  );
  await migrate(old.env.DATABASE_URL, { name: "accounts", migrations: pathToFileURL(directory) });
  await old.db.execute(sql`insert into accounts.users values (7, 'Elder', null)`);

  const call = connect((await old.start(accounts)).url, await old.token({ operator: true }));
  const elder = { id: "7", handle: "Elder" };
  expect((await call(api.issueToken, { body: { handle: "ELDER" } })).user).toEqual(elder);
  expect((await new Users(old.db).byId(["7"])).get("7")).toEqual(elder);
});
