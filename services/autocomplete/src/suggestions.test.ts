import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { skip, statusOf } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { api } from "./api.ts";
import { autocompletes, catchUp } from "./testing.ts";
import { upload } from "./upload.ts";

const box = await autocompletes();
const both = [await box.instance(), await box.instance()];
const [one, other] = both;
await box.holdBuilds();

const textsOf = async (items) => (await items).map(({ text }) => text);
const get = (query) => fetch(`${one.url}${api.suggest.path}${query}`);
async function rebuild() {
  await box.build();
  await catchUp(both);
}

const FORMS = [
  "Crème Brûlée",
  "ＣＯＶＩＤ検査",
  "ガイドブック",
  "数据库",
  "数据结构",
  "New York",
  "news",
  "😀 day",
  "<b>&\"'%_",
];
await upload(one.operate, { name: "forms" }, [
  ...FORMS.map((text) => ({ text, count: 5 })),
  ...Array.from({ length: 30 }, (_, n) => ({ text: `item ${n}`, count: 100 - n })),
]);
await upload(one.operate, { name: "German", locale: "de-AT" }, [{ text: "Newsletter", count: 1 }]);
await rebuild();

test.each([
  ["CREME BRU", ["Crème Brûlée"]],
  ["covid検", ["ＣＯＶＩＤ検査"]],
  ["ｶﾞｲﾄﾞ", ["ガイドブック"]],
  ["数", ["数据库", "数据结构"]],
  ["new", ["New York", "news"]],
  ["  new  ", ["New York"]],
  ["😀", ["😀 day"]],
  ["<b>&", ["<b>&\"'%_"]],
  ["%", []],
  ["\0", []],
])("%j is completed as it was written: %j", async (prefix, expected) => {
  expect(await textsOf(other.suggest(prefix))).toEqual(expected);
});

test("each language has phrases of its own", async () => {
  expect(await textsOf(one.suggest("new", "DE_de"))).toEqual(["Newsletter"]);
  expect(await one.suggest("", "fr")).toEqual([]);
});

test("an empty prefix gets the best of all", async () => {
  expect((await one.suggest("")).map(({ score }) => score)).toEqual([
    100, 99, 98, 97, 96, 95, 94, 93, 92, 91,
  ]);
});

test.each([
  ["", "q is required"],
  [`?q=${"a".repeat(257)}`, "q must be at most 256 characters"],
  ["?q=%F0%9F", "half of a character"],
  ["?q=a%ED%A0%BD", "half of a character"],
  ["?q=a&q=b", "q must be of type string"],
  ["?q=a&locale=klingon", "locale must be a language tag"],
])("%s gets a 400 that names the cause", async (query, cause) => {
  const response = await get(query);
  expect([response.status, (await response.json()).detail]).toEqual([400, expect.stringContaining(cause)]);
});

test.each(["", " ", "\u200b", "a\0", "\ud83d", "a".repeat(257), "ﷺ".repeat(100)])(
  "%j is no query",
  async (text) => {
    expect(await statusOf(one.search([1], text))).toBe(400);
  },
);

test("a phrase is measured as it is stored, where one letter may have become two", async () => {
  expect(await statusOf(one.search([1], "\u0958".repeat(129)))).toBe(400);
});

test("an answer is kept, and is the same as the declared route gives", async () => {
  const tierOf = async () => (await get("?q=it")).headers.get("server-timing");
  await until("a kept answer", async () => (await tierOf()) === "cache;desc=local");
  expect(await (await get("?q=it")).text()).toBe(await (await get("/?q=it")).text());
});

test("anyone may ask, a user may search, and only an operator may do the rest", async () => {
  const user = connect(one.url, await box.token());
  expect(await statusOf(one.anyone(api.recordQuery, { body: { text: "a" } }))).toBe(401);
  const { suggest, trending, recordQuery, ...others } = api;
  for (const route of Object.values(others)) expect(await statusOf(user(route))).toBe(403);
});

test("a block holds on every instance when it is answered, and the list stays full", async () => {
  const numbers = async (instance) =>
    (await textsOf(instance.suggest("item"))).map((text) => Number(text.slice(5)));
  expect(await numbers(other)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
  await Promise.all([0, 2, 3, 10].map((n) => one.operate(api.block, { body: { text: `ＩＴＥＭ  ${n}` } })));
  expect(await numbers(other)).toEqual([1, 4, 5, 6, 7, 8, 9, 11, 12, 13]);

  const first = await one.operate(api.listBlocked, { query: { limit: 3 } });
  const rest = await one.operate(api.listBlocked, { query: { cursor: first.next } });
  expect([first.items.length, rest]).toEqual([3, { items: [{ text: "ＩＴＥＭ 3" }], next: null }]);

  await other.operate(api.unblock, { query: { text: "item 0" } });
  expect((await numbers(one))[0]).toBe(0);
});

test("a full blocklist refuses one more phrase", async () => {
  await box.db.execute(sql`
    insert into autocomplete.blocked select 'filler ' || n, ''
    from generate_series(1, 20000 - (select count(*) from autocomplete.blocked)) as n`);
  expect(await statusOf(one.operate(api.block, { body: { text: "one more" } }))).toBe(409);
  await box.db.execute(sql`delete from autocomplete.blocked where text = ''`);
});

test("one user's search is never shown, however often and in whatever spelling it is repeated", async () => {
  skip(-3 * 86_400_000);
  for (let day = 0; day < 2; day++) {
    await one.search([1, 1, 1, 2], "my diagnosis");
    await other.search([1, 1, 1], "MY  Diagnosis ");
    await catchUp(both);
    await rebuild();
    expect([await one.suggest("my d"), await other.trending()]).toEqual([[], []]);
    skip(86_400_000);
  }
  await one.search([3], "my diagnosis");
  await catchUp(both);
  await rebuild();
  // Two votes of yesterday and one of today.
  expect(await one.suggest("my d")).toEqual([{ text: "my diagnosis", score: 2.81 }]);
});

test("a surge is suggested on every instance without a rebuild, and fades with the window", async () => {
  await one.search([11, 12, 12, 12], "Item of News", "en-GB");
  await other.search([13, 14], "item of news");
  await other.search([15], "Item of News");
  await catchUp(both);
  for (const instance of both) {
    expect(await instance.trending()).toEqual([{ text: "Item of News", score: 5 }]);
    expect((await textsOf(instance.suggest("i")))[0]).toBe("Item of News");
  }
  expect(await one.trending("de")).toEqual([]);

  skip(10 * 60_000);
  await catchUp(both);
  expect([await one.trending(), await one.suggest("item o")]).toEqual([[], []]);
});

test("what is stored of a search names no user, and does not link one user's searches", async () => {
  await one.search([987654321], "first search");
  await one.search([987654321], "second search");
  await catchUp(both);
  const { rows } = await box.db.execute(sql`select * from autocomplete.votes where text like '% search'`);
  expect(new Set(rows.map(({ voter }) => voter)).size).toBe(2);
  expect(JSON.stringify(rows)).not.toContain("987654321");
});
