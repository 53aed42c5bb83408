// Chat over HTTP: what its routes do, and for whom.
import { connect } from "@casebook/platform/api";
import { afterTest, statusOf } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { api } from "./api.ts";
import { chats, textsOf } from "./testing.ts";

const { users, crowd, instance, db, first } = await chats();
const second = await instance();

async function everyPage(call, route, { params, query }) {
  const items = [];
  let cursor;
  do {
    const page = await call(route, { params, query: { ...query, cursor } });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

test("two users have one conversation, whoever opens it and however many try at once", async () => {
  const [ann, ben] = await users(2);
  const opened = await Promise.all([ann.start([ben.id]), ben.start([ann.id]), ann.start([ben.id, ann.id])]);
  expect(new Set(opened.map(({ id }) => id)).size).toBe(1);
  expect(opened[0]).toMatchObject({ otherId: ben.id, ownerId: null, size: 2, unread: 0 });
  expect((await ann.start([ben.id], "A group of two")).id).not.toBe(opened[0].id);
  expect(
    await statusOf(ann.call(api.addMembers, { params: opened[0], body: { members: await crowd(1) } })),
  ).toBe(409);
  await expect(ann.start(["999999"])).rejects.toThrow("members names 999999, which is no user's ID.");
});

test("a create that is retried with its Idempotency-Key makes one group", async () => {
  const [ann] = await users(1);
  const input = { body: { members: await crowd(3) }, idempotencyKey: "once" };
  const made = await Promise.all([1, 2].map(() => ann.call(api.createConversation, input)));
  expect(made[0]).toEqual(made[1]);
  expect((await ann.call(api.listConversations)).items).toEqual([made[0]]);
});

test("sends on two instances get one gap-free sequence, and history pages through it both ways", async () => {
  const [ann, ben] = await users(2);
  const params = await ann.start([ben.id]);
  const calls = [ann.call, connect(second.url, ben.token)];
  const acks = await Promise.all(
    Array.from({ length: 40 }, (_, i) =>
      calls[i % 2](api.sendMessage, { params, body: { clientId: `c${i}`, text: `m${i}` } }),
    ),
  );
  const expected = acks.map(({ seq }, i) => ({ seq, text: `m${i}` })).sort((a, b) => a.seq - b.seq);
  expect(expected.map(({ seq }) => seq)).toEqual(Array.from({ length: 40 }, (_, i) => i + 1));
  const read = (order) => everyPage(ben.call, api.listMessages, { params, query: { limit: 10, order } });
  expect(await read("oldest")).toMatchObject(expected);
  expect(await read(undefined)).toMatchObject(expected.toReversed());
});

test("a resend gets its first result: at once, elsewhere, after a delete, and after leaving", async () => {
  const [ann, ben] = await users(2);
  const params = await ann.start([ben.id], "Group");
  expect(await Promise.all([1, 2, 3].map(() => ben.say(params, "first", "same")))).toEqual([1, 1, 1]);
  expect(await ann.say(params, "hers", "same")).toBe(2);
  await ben.call(api.deleteMessage, { params: { ...params, seq: 1 } });
  await ben.call(api.removeMember, { params: { ...params, userId: ben.id } });
  const body = { clientId: "same", text: "changed" };
  expect(await connect(second.url, ben.token)(api.sendMessage, { params, body })).toEqual({ seq: 1 });
  expect((await ann.call(api.getConversation, { params })).seq).toBe(2);
});

test("text comes back as it was typed, and what cannot be stored is refused", async () => {
  const [ann, ben] = await users(2);
  const params = await ann.start([ben.id]);
  const texts = ["  two\n\tlines ", "<b>\"\\'; --", "😀".repeat(2000), "null"];
  for (const text of texts) await ann.say(params, text);
  expect(textsOf((await ben.call(api.sync)).items)).toEqual(texts);
  for (const text of ["", " \n", "a\0", "\ud800", "a".repeat(4001)])
    await expect(ann.say(params, text)).rejects.toMatchObject({
      status: 400,
      errors: expect.arrayContaining([expect.objectContaining({ field: "text" })]),
    });
});

test("only its sender edits or deletes a message, and a delete erases every text that it had", async () => {
  const [ann, ben] = await users(2);
  const { id } = await ann.start([ben.id]);
  const params = { id, seq: await ann.say({ id }, "secret one", "same") };
  const edit = (who, text, clientId) => who.call(api.editMessage, { params, body: { text, clientId } });
  const shown = async () => (await ben.call(api.listMessages, { params })).items;
  expect([
    await statusOf(edit(ben, "mine")),
    await statusOf(ben.call(api.deleteMessage, { params })),
  ]).toEqual([403, 403]);
  expect(await statusOf(ann.call(api.deleteMessage, { params: { id, seq: 2 } }))).toBe(404);

  await edit(ann, "secret two", "same");
  await edit(ann, "secret three");
  await edit(ann, "secret two", "same");
  expect(await shown()).toMatchObject([{ text: "secret three", edited: true }]);

  await ann.call(api.deleteMessage, { params });
  await ann.call(api.deleteMessage, { params });
  expect(await statusOf(edit(ann, "back"))).toBe(410);
  expect(await shown()).toMatchObject([{ seq: 1, text: null }]);
  expect((await ben.call(api.sync)).items.map(({ type }) => type)).toEqual([
    "join",
    "message",
    "edit",
    "edit",
    "delete",
  ]);
  const stored = await db.execute(sql`select * from chat.entries where conversation_id = ${id}`);
  expect(JSON.stringify(stored.rows)).not.toContain("secret");
});

test("unread counts leave out deleted messages, one's own and those from before joining", async () => {
  const [ann, ben, cat] = await users(3);
  const params = await ann.start([ben.id], "Group");
  const unread = async (who) => {
    const elsewhere = connect(second.url, (await who.otherDevice()).token);
    const { items } = await elsewhere(api.listConversations);
    expect(items).toEqual([await who.call(api.getConversation, { params })]);
    return items[0].unread;
  };
  const read = (seq) => ben.call(api.mark, { params: { ...params, type: "read" }, body: { seq } });
  for (const who of [ann, ann, ben, ann]) await who.say(params, "hello");
  await ann.call(api.deleteMessage, { params: { ...params, seq: 2 } });
  await ann.call(api.editMessage, { params: { ...params, seq: 1 }, body: { text: "edited" } });
  await ben.call(api.addMembers, { params, body: { members: [cat.id] } });
  expect(await Promise.all([ann, ben, cat].map(unread))).toEqual([1, 2, 0]);
  await read(3);
  await read(1);
  expect(await unread(ben)).toBe(1);
  expect(await statusOf(read(5))).toBe(404);
});

test("conversations are listed with the most recently active first", async () => {
  const [ann] = await users(1);
  const made = [];
  for (const other of await crowd(5)) made.unshift((await ann.start([other])).id);
  await db.execute(sql`update chat.conversations set active_at = active_at - interval '1 hour'`);
  await ann.say({ id: made[3] }, "hello");
  const listed = await everyPage(ann.call, api.listConversations, { query: { limit: 2 } });
  expect(listed.map(({ id }) => id)).toEqual([made[3], ...made.toSpliced(3, 1)]);
});

test("search finds the present text, in any case or script, in one's own conversations only", async () => {
  const [ann, ben, cat] = await users(3);
  const [ours, other, theirs] = [
    await ann.start([ben.id]),
    await ann.start([cat.id]),
    await ben.start([cat.id]),
  ];
  for (const text of ["Crème brûlée at NOON", "数据库很快", "100% sure", "old words", "gone words"])
    await ann.say(ours, text);
  await cat.say(other, "noon, then");
  await cat.say(theirs, "noon is a secret");
  await ann.call(api.editMessage, { params: { ...ours, seq: 4 }, body: { text: "new words" } });
  await ann.call(api.deleteMessage, { params: { ...ours, seq: 5 } });
  const find = async (q, conversationId) =>
    (await everyPage(ann.call, api.search, { query: { q, conversationId, limit: 1 } })).map(
      ({ text }) => text,
    );

  expect(await find("noon")).toEqual(["noon, then", "Crème brûlée at NOON"]);
  expect(await find("noon", other.id)).toEqual(["noon, then"]);
  expect(await find("noon CREME")).toEqual(["Crème brûlée at NOON"]);
  expect(await find("数据")).toEqual(["数据库很快"]);
  expect(await find("words")).toEqual(["new words"]);
  expect([await find("old"), await find("%"), await find("_"), await find("\\")]).toEqual([
    [],
    ["100% sure"],
    [],
    [],
  ]);
});

test.each([1, 150])(
  "with %i others, a stranger and a removed member get 404 from every route",
  async (size) => {
    const [ann, removed, stranger] = await users(3);
    const { id } = await ann.start([removed.id, ...(await crowd(size))]);
    await removed.say({ id }, "hello");
    expect(await statusOf(removed.call(api.removeMember, { params: { id, userId: ann.id } }))).toBe(403);
    await ann.call(api.removeMember, { params: { id, userId: removed.id } });

    for (const { call, id: userId } of [removed, stranger]) {
      const params = { id, seq: 1, userId, type: "read" };
      const statuses = await Promise.all(
        [
          call(api.getConversation, { params }),
          call(api.listMembers, { params }),
          call(api.addMembers, { params, body: { members: [userId] } }),
          call(api.removeMember, { params }),
          call(api.sendMessage, { params, body: { clientId: "new", text: "hello" } }),
          call(api.listMessages, { params }),
          call(api.editMessage, { params, body: { text: "hello" } }),
          call(api.deleteMessage, { params }),
          call(api.mark, { params, body: { seq: 1 } }),
          call(api.search, { query: { q: "hello", conversationId: id } }),
        ].map(statusOf),
      );
      expect(new Set(statuses)).toEqual(new Set([404]));
      expect((await call(api.search, { query: { q: "hello" } })).items).toEqual([]);
      expect((await call(api.listConversations)).items).toEqual([]);
    }
    expect(await stranger.call(api.sync, { query: { cursor: `0_${id}-0` } })).toEqual({
      items: [],
      next: null,
      cursor: "0",
    });
    expect(await statusOf(connect(first.url)(api.sync))).toBe(401);
  },
);

test("a removed member who syncs late gets what came before, as it then was, and nothing after", async () => {
  const [ann, ben] = await users(2);
  const params = await ann.start([ben.id, ...(await crowd(100))]);
  await ann.say(params, "before");
  await ann.call(api.removeMember, { params: { ...params, userId: ben.id } });
  await ann.call(api.editMessage, { params: { ...params, seq: 1 }, body: { text: "after" } });
  await ann.say(params, "after");
  expect(await everyPage(ben.call, api.sync, { query: { limit: 1 } })).toMatchObject([
    { type: "join" },
    { type: "message", text: "before" },
    { type: "leave", members: [ben.id] },
  ]);
});

test("a group of 100 is written to inboxes, one of 101 is not, and none grows past 10,000", async () => {
  const [ann] = await users(1);
  const params = await ann.start(await crowd(99));
  const add = async (size) => ann.call(api.addMembers, { params, body: { members: await crowd(size) } });
  async function pointersForAMessage() {
    const count = async () =>
      (await db.execute(sql`select from chat.pointers where conversation_id = ${params.id}`)).rowCount;
    const before = await count();
    await ann.say(params, "hello");
    return (await count()) - before;
  }
  expect(await pointersForAMessage()).toBe(100);
  await add(1);
  expect(await pointersForAMessage()).toBe(0);
  for (const size of [899, ...Array(9).fill(1000)]) await add(size);
  expect(await statusOf(add(1))).toBe(409);
  const members = await everyPage(ann.call, api.listMembers, { params, query: { limit: 1000 } });
  expect(new Set(members.map(({ handle }) => handle)).size).toBe(10_000);
});

test("no one is put in more than 200 large groups, and the refusal changes nothing", async () => {
  const [ann, ben] = await users(2);
  await db.execute(sql`
    with made as (insert into chat.conversations (id, large) select n, true from generate_series(1, 200) as n returning id)
    insert into chat.members select id, ${ben.id}, 0, 0 from made`);
  afterTest(() => db.execute(sql`delete from chat.conversations where id <= 200`));
  const params = await ann.start(await crowd(100));
  const [added, seq] = await Promise.all([
    statusOf(ann.call(api.addMembers, { params, body: { members: [ben.id] } })),
    ann.say(params, "hello"),
  ]);
  expect([added, seq, (await ann.call(api.getConversation, { params })).size]).toEqual([409, 1, 101]);
});

test("a long poll waits for the next entry, from any instance, and goes on from the same cursor as a poll", async () => {
  const [ann, ben] = await users(2);
  const params = await ann.start([ben.id]);
  const { cursor } = await ben.call(api.sync);
  const poll = (wait) => connect(second.url, ben.token)(api.sync, { query: { cursor, wait } });
  expect(await poll(0.05)).toEqual({ items: [], next: null, cursor });
  const waiting = poll(25);
  await poll(0.05);
  await ann.say(params, "hello");
  expect(textsOf((await waiting).items)).toEqual(["hello"]);
  expect([await poll(0), await poll(25)]).toEqual([await waiting, await waiting]);
});

test.each(["x", "1_", "-1", "1_9999999999999999999-1"])("the cursor %s is refused", async (cursor) => {
  const [ann] = await users(1);
  await expect(ann.call(api.sync, { query: { cursor } })).rejects.toMatchObject({
    status: 400,
    errors: [{ field: "cursor" }],
  });
});

test("a cursor from before a swept pointer, or from the future, gets 410, and `now` starts again", async () => {
  const [ann, ben] = await users(2);
  const [pair, large] = [await ann.start([ben.id]), await ann.start([ben.id, ...(await crowd(100))])];
  for (const text of ["one", "two"]) await ann.say(pair, text);
  const status = (cursor) => statusOf(ben.call(api.sync, { query: { cursor } }));
  const sweep = (position) =>
    db.execute(sql`delete from chat.pointers where user_id = ${ben.id} and position = ${position}`);
  await sweep(3);
  expect(await Promise.all(["0", "2", "3", "5", `4_${large.id}-9`].map(status))).toEqual([
    410, 410, 200, 410, 410,
  ]);
  await sweep(4);
  expect(await status("3")).toBe(410);

  const { cursor } = await ben.call(api.sync, { query: { cursor: "now" } });
  await ann.say(pair, "small");
  await ann.say(large, "large");
  expect(textsOf((await ben.call(api.sync, { query: { cursor } })).items)).toEqual(["small", "large"]);
});
