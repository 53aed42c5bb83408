// Chat over its socket: live delivery, presence, and what one client can and cannot do to the others.
import { once } from "node:events";
import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { revoke } from "@casebook/platform/identity";
import { afterTest, faultyLink, statusOf } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { api, SOCKET_PATH } from "./api.ts";
import { chats, device, textsOf, wire } from "./testing.ts";

const { users, crowd, instance, db, env, first } = await chats();
const second = await instance();

const deviceIdOf = ({ token }) =>
  JSON.parse(atob(token.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"))).jti;
const send = ({ id }, text) => ({ type: "send", conversationId: id, clientId: text, text });

async function counted({ url }, way) {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  return Number(new RegExp(`chat_entries_total\\{way="${way}"\\} (\\d+)`).exec(metrics)[1]);
}

test.each([0, 100])(
  "with %i others, a message crosses instances as a hint, and reads the same from Postgres",
  async (size) => {
    const [ann, ben] = await users(2);
    const params = await ann.start([ben.id, ...(await crowd(size))]);
    const devices = [device(first, ann), device(second, await ann.otherDevice()), device(second, ben)];
    await Promise.all(devices.map(({ live }) => live()));
    const before = await counted(second, "live");

    const { client } = devices[0];
    const seqs = await Promise.all(["one", "two"].map((text) => client.send(params.id, text)));
    await client.edit(params.id, seqs[1], "three");
    await client.send(params.id, "last");
    await Promise.all(devices.map(({ gets }) => gets("last")));
    const late = device(first, await ben.otherDevice());
    await late.gets("last");
    for (const { entries } of devices) expect(entries).toEqual(late.entries);
    expect(late.entries.map(({ version }) => version)).toEqual([1, 2, 3, 4, 5]);
    expect(await counted(second, "live")).toBeGreaterThan(before);
  },
);

test("frames are timed by their type and outcome", async () => {
  const [ann] = await users(1);
  await (await wire(first, ann)).ask({ type: "watch", conversationId: "1" });
  const metrics = await (await fetch(`${first.url}/metrics`)).text();
  expect(metrics).toContain('_count{method="WS",route="watch",status="404"}');
});

test("one sender's frames keep their order, though none waits for the one before", async () => {
  const [ann, ben] = await users(2);
  const params = await ann.start([ben.id]);
  const [hers, his] = [await wire(first, ann), await wire(second, ben)];
  const texts = Array.from({ length: 300 }, (_, i) => `m${i}`);
  for (const text of texts) hers.socket.send(JSON.stringify(send(params, text)));
  await his.gets("m299");
  expect(textsOf(his.entries())).toEqual(texts);
  const commits = await db.execute(
    sql`select distinct xmin::text from chat.entries where conversation_id = ${params.id}`,
  );
  expect(commits.rowCount).toBeLessThan(150);
});

test("a send is not acknowledged, or shown, before its commit", async () => {
  const [ann, ben] = await users(2);
  const params = await ann.start([ben.id]);
  const hers = await wire(first, ann);
  const blocker = await db.$client.connect();
  afterTest(() => blocker.release(true));
  await blocker.query(`begin; select from chat.inboxes where user_id = ${ben.id} for update`);
  const answer = hers.ask(send(params, "hello"));
  const waiting = sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
  await until("the write to block", async () => (await db.execute(waiting)).rowCount);
  await hers.ask({ type: "ping" });
  expect([textsOf(hers.entries()), hers.notices.filter(({ seq }) => seq)]).toEqual([[], []]);
  await blocker.query("commit");
  expect(await answer).toMatchObject({ type: "ack", seq: 1 });
});

test.each([0, 100])("with %i others, a last message whose hint is lost is fetched", async (size) => {
  const link = await faultyLink(env.REDIS_URL, afterTest);
  const deaf = await instance({ REDIS_URL: link.url });
  afterTest(deaf.stop);
  const [ann, ben] = await users(2);
  const params = await ann.start([ben.id, ...(await crowd(size))]);
  const his = device(deaf, ben);
  await his.live();
  link.become("frozen");
  await ann.say(params, "the last");
  await his.gets("the last");
  expect([await counted(deaf, "live"), his.states]).toEqual([0, ["live"]]);
});

test("a device that connects, reads nothing and drops is still sent everything", async () => {
  const [ann, ben] = await users(2);
  const params = await ann.start([ben.id]);
  const { cursor } = await ben.call(api.sync);
  await ann.say(params, "before");
  const brief = await wire(second, ben, `?cursor=${cursor}`);
  brief.socket.pause();
  await ann.say(params, "during");
  brief.socket.terminate();
  const again = await wire(second, ben, `?cursor=${cursor}`);
  await again.gets("during");
  expect(textsOf(again.entries())).toEqual(["before", "during"]);
});

test("nothing falls between catching up and the live stream", async () => {
  const [ann, ben] = await users(2);
  const params = await ann.start([ben.id]);
  const { client } = device(first, ann);
  const texts = Array.from({ length: 400 }, (_, i) => `m${i}`);
  await Promise.all(texts.slice(0, 350).map((text) => client.send(params.id, text)));
  const joining = [];
  for (const [i, text] of texts.slice(350).entries()) {
    if (i % 5 === 0) joining.push(wire(i % 2 ? first : second, ben));
    await client.send(params.id, text);
  }
  for (const his of await Promise.all(joining)) {
    await his.gets("m399");
    expect(textsOf(his.entries())).toEqual(texts);
    expect(his.notices[0].more).toBe(true);
  }
});

test("receipts reach the author, and a read reaches the reader's other devices", async () => {
  const [ann, ben, cat] = await users(3);
  const params = await ann.start([ben.id, cat.id]);
  const [hers, bystander] = [device(first, ann), device(first, cat)];
  const [phone, laptop] = [device(second, ben, { receipts: true }), device(first, await ben.otherDevice())];
  const receipts = ({ entries }) =>
    entries
      .filter(({ type }) => type === "receipt")
      .map(({ userId, delivered, read }) => [userId, delivered, read]);

  await hers.client.send(params.id, "hello");
  await until("the delivered receipt", () => receipts(hers).length > 0);
  await phone.client.read(params.id, 1);
  await hers.client.send(params.id, "after");
  await Promise.all([hers, laptop, bystander].map(({ gets }) => gets("after")));
  expect(receipts(hers).slice(0, 2)).toEqual([
    [ben.id, 1, 0],
    [ben.id, 1, 1],
  ]);
  expect([receipts(laptop), receipts(bystander)]).toEqual([[[ben.id, 1, 1]], []]);
  expect((await cat.call(api.listMembers, { params })).items).toContainEqual(
    expect.objectContaining({ id: ben.id, read: 1 }),
  );
});

test.each([0, 100])("with %i others, a removed member's open socket gets nothing further", async (size) => {
  const [ann, ben] = await users(2);
  const [group, pair] = [
    await ann.start([ben.id, ...(await crowd(size))], "Group"),
    await ann.start([ben.id]),
  ];
  const [hers, his] = [await wire(first, ann), await wire(second, ben)];
  await ann.say(group, "before");
  await his.gets("before");
  await ann.call(api.removeMember, { params: { ...group, userId: ben.id } });
  await hers.ask({ type: "typing", conversationId: group.id });
  await ann.say(group, "after");
  await ann.say(pair, "elsewhere");
  await his.gets("elsewhere");
  expect(textsOf(his.entries())).toEqual(["before", "elsewhere"]);
  for (const request of [
    send(group, "hello"),
    ...["typing", "watch"].map((type) => ({ type, conversationId: group.id })),
  ])
    expect(await his.ask(request)).toMatchObject({ type: "error", status: 404 });
  expect(his.notices.filter(({ type }) => type === "typing" || type === "presence")).toEqual([]);
});

test.each([0, 100])("with %i others, typing reaches the other members, on any instance", async (size) => {
  const [ann, ben] = await users(2);
  const { id } = await ann.start([ben.id, ...(await crowd(size))]);
  const [hers, his] = [device(first, ann), device(second, ben)];
  await Promise.all([hers.live(), his.live()]);
  hers.client.typing(id);
  await until("typing", () => his.signals.length > 0);
  expect([his.signals, hers.signals]).toEqual([[{ type: "typing", conversationId: id, userId: ann.id }], []]);
});

test("typing in a large group does not reach a removed member whose instance has not heard of that", async () => {
  const link = await faultyLink(env.REDIS_URL, afterTest);
  const mute = await instance({ REDIS_URL: link.url, LOG_LEVEL: "silent" });
  afterTest(mute.stop);
  link.become("cut");
  const [ann, ben] = await users(2);
  const { id } = await ann.start([ben.id, ...(await crowd(100))]);
  const [hers, his] = [await wire(first, ann), await wire(first, ben)];
  await until("the first page", his.cursor);
  await connect(mute.url, ann.token)(api.removeMember, { params: { id, userId: ben.id } });
  await hers.ask({ type: "typing", conversationId: id });
  await his.ask({ type: "ping" });
  expect(his.notices.filter(({ type }) => type === "typing")).toEqual([]);
});

test("slow searches do not keep a device from connecting", async () => {
  const [ann, ben] = await users(2);
  const blocker = await db.$client.connect();
  afterTest(() => blocker.release(true));
  await blocker.query("begin; lock chat.entries");
  const searches = Array.from({ length: 30 }, () => statusOf(ann.call(api.search, { query: { q: "word" } })));
  const waiting = sql`select from pg_stat_activity where wait_event_type = 'Lock' and query like '%folded like%'`;
  await until("the searches to block", async () => (await db.execute(waiting)).rowCount >= 2);
  await until("the first page", (await wire(first, ben, "?cursor=now")).cursor);
  await blocker.query("commit");
  await Promise.all(searches);
});

test("a user is online while any device beats, and a reconnect does not show", async () => {
  const [ann, ben] = await users(2);
  const params = await ann.start([ben.id]);
  const isOnline = async () =>
    (await ann.call(api.listMembers, { params })).items.find(({ id }) => id === ben.id).online;
  const silence = (holder) =>
    db.execute(sql`update chat.heartbeats set online_until = now() where device_id = ${deviceIdOf(holder)}`);
  expect(await isOnline()).toBe(false);

  const laptop = await ben.otherDevice();
  for (const holder of [ben, laptop]) {
    const { socket, closed } = await wire(second, holder);
    socket.close();
    await closed;
    expect(await isOnline()).toBe(true);
  }
  await silence(ben);
  expect(await isOnline()).toBe(true);
  await silence(laptop);
  expect(await isOnline()).toBe(false);
  await ben.call(api.sync, { query: { wait: 0.01 } });
  expect(await isOnline()).toBe(true);
});

test("heartbeats keep a device online, and one that stops answering is dropped and shown as gone", async () => {
  const quick = await instance({ CHAT_HEARTBEAT_MS: "250" });
  afterTest(quick.stop);
  const [ann, ben] = await users(2);
  const { id } = await ann.start([ben.id]);
  const silent = await wire(quick, ben, "", { autoPong: false });
  const hers = device(quick, ann);
  hers.client.watch(id);
  expect(await silent.closed).toBe(1006);
  await until("him to go", () => String(hers.signals.at(-1)?.online) === ann.id);
  await wire(quick, ben);
  await until("him to return", () => hers.signals.at(-1).online.length === 2);
});

test("a handshake needs a token in a header, and one in the URL opens nothing", async () => {
  const [ann] = await users(1);
  const statuses = [
    wire(first, { token: "nonsense" }),
    wire(first, ann, `?token=${ann.token}`, { headers: {} }),
    wire(first, ann, "?cursor=x"),
    wire(first, ann, "/other"),
  ];
  expect(await Promise.all(statuses.map(statusOf))).toEqual([401, 401, 400, 404]);
  const browser = new WebSocket(first.url + SOCKET_PATH, ["chat.v1", `bearer.${ann.token}`]);
  afterTest(() => browser.terminate());
  await once(browser, "open");
  expect(browser.protocol).toBe("chat.v1");
});

test("signing a device out closes its socket and its long poll, and no other device's", async () => {
  const [ann] = await users(1);
  const [phone, client, laptop] = [
    await wire(second, ann),
    device(second, ann),
    await wire(second, await ann.otherDevice()),
  ];
  const poll = statusOf(connect(second.url, ann.token)(api.sync, { query: { wait: 25 } }));
  await client.live();
  await revoke(db, deviceIdOf(ann), new Date(Date.now() + 60_000));
  await second.catchUp();
  expect([await phone.closed, await poll]).toEqual([4401, 401]);
  expect(await laptop.ask({ type: "ping" })).toMatchObject({ type: "ack" });
  for (const { states } of [client, device(second, ann)])
    await until("the client to give up", () => states.includes("signed-out"));
  await expect(client.client.send("1", "hello")).rejects.toMatchObject({ status: 401 });
});

test("a malformed frame, an oversized one and a flood each affect only their sender", async () => {
  const [ann, ben, flooder, pinger] = await users(4);
  const params = await ann.start([ben.id]);
  const [hers, his] = [await wire(first, ann), await wire(first, ben)];
  for (const frame of ["{", "null", "[]", Buffer.from([255, 0]), "[".repeat(30_000) + "]".repeat(30_000)])
    hers.socket.send(frame);
  expect(await hers.ask({ ...send(params, "x"), text: 1 })).toMatchObject({
    status: 400,
    detail: "text must be of type string.",
  });
  expect(await hers.ask({ ...send(params, "x"), userId: ben.id })).toMatchObject({
    detail: "userId is not a known field.",
  });
  expect(await hers.ask({ type: "join" })).toMatchObject({
    detail: expect.stringMatching(/^type must be send, edit/),
  });
  expect(hers.notices.filter(({ status }) => status === 400)).toHaveLength(8);
  expect(await hers.ask(send(params, "open"))).toMatchObject({ seq: 1 });
  hers.socket.send("x".repeat(64 * 1024 + 1));

  const [frames, pings] = [await wire(first, flooder), await wire(first, pinger)];
  for (let i = 0; i < 5000; i++) {
    frames.socket.send('{"type":"ping"}');
    pings.socket.ping();
  }
  expect(await his.ask(send(params, "unharmed"))).toMatchObject({ seq: 2 });
  expect(await Promise.all([hers.closed, frames.closed])).toEqual([1009, 4429]);
  expect([1006, 4429]).toContain(await pings.closed); // ws cuts off a burst of pings before the limit is reached.
});

test("a user holds at most 32 connections, and an instance as many as it is set to", async () => {
  const small = await instance({ CHAT_MAX_CONNECTIONS: "33" });
  afterTest(small.stop);
  const [ann, ben] = await users(2);
  const statuses = await Promise.all(Array.from({ length: 33 }, () => statusOf(wire(small, ann))));
  expect(statuses.filter((status) => status !== 200)).toEqual([429]);
  expect([await statusOf(wire(small, ben)), await statusOf(wire(small, ben))]).toEqual([200, 503]);
});

test("a client that stops reading is dropped, and catches up later", async () => {
  // No heartbeat comes due, so only the buffer limit can drop it.
  const patient = await instance({ CHAT_HEARTBEAT_MS: "3600000", CHAT_MAX_CONNECTIONS: "1" });
  afterTest(patient.stop);
  const [ben, ...senders] = await users(5);
  const params = await ben.start(senders.map(({ id }) => id));
  const stalled = await wire(patient, ben);
  await until("the first page", stalled.cursor);
  stalled.socket.pause();

  const clients = senders.map((sender) => device(first, sender).client);
  let sent = 0;
  // The instance's one place comes free when the socket is dropped. The kernel's buffers must fill first.
  await until("the drop", async () => {
    await Promise.all(
      Array.from({ length: 100 }, () => clients[sent++ % 4].send(params.id, "語".repeat(4000))),
    );
    return (await statusOf(wire(patient, senders[0], "?cursor=now"))) === 200;
  });
  stalled.socket.resume();
  expect(await stalled.closed).toBe(1006);
  expect(textsOf(stalled.entries()).length).toBeLessThan(sent);

  const again = await wire(first, ben, `?cursor=${stalled.cursor()}`);
  await ben.say(params, "the end");
  await again.gets("the end");
  const seqs = [...stalled.entries(), ...again.entries()].flatMap(({ seq }) => seq ?? []);
  expect(seqs).toEqual(Array.from({ length: sent + 1 }, (_, i) => i + 1));
});

test("a stopping instance answers its long polls, and closes its sockets a few at a time", async () => {
  const leaving = await instance();
  const [ann, ben] = await users(2);
  const poll = connect(leaving.url, ann.token)(api.sync, { query: { wait: 25 } });
  await until(
    "the poll",
    async () => (await db.execute(sql`select from chat.heartbeats where user_id = ${ann.id}`)).rowCount,
  );
  const sockets = await Promise.all(Array.from({ length: 50 }, (_, i) => wire(leaving, i % 2 ? ann : ben)));
  const stopped = leaving.stop();
  await Promise.race(sockets.map(({ closed }) => closed));
  expect(sockets.some(({ socket }) => socket.readyState === WebSocket.OPEN)).toBe(true);
  expect(new Set(await Promise.all(sockets.map(({ closed }) => closed)))).toEqual(new Set([1012]));
  expect(await poll).toEqual({ items: [], next: null, cursor: "0" });
  await stopped;
});

test("while Postgres is away a client's sends wait, and then arrive once and in order", async () => {
  const link = await faultyLink(env.DATABASE_URL, afterTest);
  const cutOff = await instance({ DATABASE_URL: link.url, LOG_LEVEL: "silent" });
  afterTest(cutOff.stop);
  const [ann, ben] = await users(2);
  const { id } = await ann.start([ben.id]);
  const hers = device(cutOff, ann);
  await hers.live();
  link.become("cut");
  const sends = [hers.client.send(id, "one")];
  await until("the socket to close", () => hers.states.includes("offline"));
  link.become("healthy");
  sends.push(hers.client.send(id, "two"));
  expect(await Promise.all(sends)).toEqual([1, 2]);
});

test("a client whose cursor is too old is told to reset, and goes on from there", async () => {
  const [ann, ben] = await users(2);
  const params = await ann.start([ben.id]);
  await db.execute(sql`delete from chat.pointers where user_id = ${ben.id}`);
  const his = device(second, ben);
  await his.live();
  await ann.say(params, "fresh");
  await his.gets("fresh");
  expect(his.states).toEqual(["reset", "live"]);
});
