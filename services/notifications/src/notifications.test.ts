import { randomUUID } from "node:crypto";
import { repeatedSignIns } from "@casebook/accounts/api";
import { missedTopic } from "@casebook/chat/api";
import { sharesTopic } from "@casebook/drive/api";
import { mentionsTopic } from "@casebook/feed/api";
import { connect } from "@casebook/platform/api";
import { Events, openEventLog } from "@casebook/platform/events";
import { until } from "@casebook/platform/flow";
import { issueKey } from "@casebook/platform/identity";
import { afterTest, log, statusOf } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import PostalMime from "postal-mime";
import { describe, expect, test } from "vitest";
import { api, CHANNELS, topicOf } from "./api.ts";
import { enlist } from "./enlist.ts";
import { notifiers, ORIGIN, stepsOf } from "./testing.ts";

const PER_HOUR = 10;
const box = await notifiers();
const { url, operator, person, settled, deliveriesOf, follow, catchUp } = await box.instance({
  NOTIFICATIONS_PER_HOUR: String(PER_HOUR),
  NOTIFICATIONS_TRIES: "2",
});
const on = (items, channel) => items.find((item) => item.channel === channel);
const inMs = (ms) => new Date(Date.now() + ms).toISOString();

async function openEvents() {
  const eventLog = await openEventLog(box.env, log);
  afterTest(() => eventLog.close());
  return new Events(eventLog, box.db, log);
}

async function keyOf({ id }) {
  const rules = [{ effect: "allow", path: "/api/notifications/**" }];
  return connect(
    url,
    (await issueKey(box.db, { id: BigInt(id), userId: BigInt(id), name: "app", rules })).key,
  );
}

describe("sending", () => {
  test("text stays text on every channel, under the ID of its delivery", async () => {
    const alice = await person(...CHANNELS);
    const [subject, body] = ["R&D <b> é字", "1 < 2 & <script>\n.\nBcc: eve@example.com"];
    const id = await alice.send({ subject, body });
    expect(await settled(id)).toEqual({
      inbox: ["accepted"],
      email: ["queued", "accepted: SMTP 250"],
      push: ["queued", "accepted: HTTP 201"],
      sms: ["queued", expect.stringMatching(/^accepted: HTTP 201 SM/)],
    });
    expect(await alice.inbox()).toMatchObject([{ id, seq: 1, subject, body, opened: false }]);

    const [received, deliveries] = [await alice.received(), await deliveriesOf(id)];
    for (const channel of CHANNELS) expect(on(received, channel).deliveryId).toBe(on(deliveries, channel).id);
    expect(on(received, "sms").text).toBe(`${subject}\n${body}`);
    expect(on(received, "push")).toMatchObject({ subject, text: body });
    const mail = await PostalMime.parse(on(received, "email").raw);
    expect(mail).toMatchObject({ subject, text: expect.stringContaining(body) });
    expect(mail.html).toContain("<h1>R&amp;D &lt;b&gt; é字</h1>\n<p>1 &lt; 2 &amp; &lt;script&gt;<br>");
    expect(mail.bcc).toBeUndefined();
  });

  test("a subject that looks like an encoded one is not decoded", async () => {
    const [alice, subject] = [await person("email"), "=?utf-8?Q?a=0D=0Ab?="];
    await settled(await alice.send({ subject }));
    expect(await alice.received()).toMatchObject([{ subject }]);
  });

  test("the longest message fits every provider, and is whole in the inbox", async () => {
    const alice = await person(...CHANNELS);
    for (const body of ['"'.repeat(10_000), "👩".repeat(5000)]) {
      const id = await alice.send({
        subject: "字".repeat(200),
        body,
        url: "https://example.com",
        kind: "k".repeat(40),
      });
      for (const steps of Object.values(await settled(id))) expect(steps.at(-1)).toMatch(/^accepted/);
      expect((await alice.inbox())[0].body).toBe(body);
    }
    for (const { text } of await alice.received()) expect(text).not.toContain("\uFFFD");
  });

  test("a template's values are filled in once, and cannot add a header", async () => {
    const alice = await person("email");
    await operator(api.putTemplate, {
      params: { name: "order" },
      body: { subject: "Order {{ item }}", body: "{{item}}: {{count}}" },
    });
    const item = "R&D {{count}} $&\r\nX-Added: yes";
    await settled(await alice.send({ template: "order", values: { item, count: 2 } }));
    const mail = await PostalMime.parse((await alice.received())[0].raw);
    expect(mail.subject).toBe("Order R&D {{count}} $& X-Added: yes");
    expect(mail.headers.map(({ key }) => key)).not.toContain("x-added");
    expect((await alice.inbox())[0].body).toBe(`${item}: 2`);
    await expect(alice.send({ template: "order", values: { item } })).rejects.toThrow(
      "values.count is required",
    );
    const { items } = await operator(api.listTemplates, { query: { cursor: "chat", limit: 2 } });
    expect(items.map(({ name }) => name)).toEqual(["mention", "order"]);
  });

  test.each([
    [{ subject: "Hi\r\nBcc: eve@example.com" }, "subject must not contain control characters"],
    [{ subject: undefined }, "subject is required"],
    [{ body: "\0" }, "body must not contain control characters"],
    [{ template: "none" }, "template does not exist"],
    [{ template: "none", subject: "Both" }, "subject must be left out"],
    [{ url: "javascript:alert(1)" }, "url must start with http"],
    [{ kind: "verification" }, "kind is reserved"],
    [{ channels: ["fax"] }, "must be one of email, push, sms"],
    [{ sendAt: "2030-01-31 12:00" }, "sendAt must be a time with a zone"],
    [{ sendAt: "9999-01-01T00:00:00Z" }, "sendAt must be at most 366 days away"],
    [{ userId: "7" }, "userId is not a user"],
  ])("%j is refused", async (fields, why) => {
    await expect((await person()).send(fields)).rejects.toThrow(why);
  });

  test("no address means skipped, and a channel that was not asked for is left out", async () => {
    const id = await (await person("push")).send({ channels: ["sms"] });
    expect(await settled(id)).toEqual({ inbox: ["accepted"], sms: ["skipped: no address"] });
  });

  test("a key notifies its owner, and others only once the operator allows it", async () => {
    const [app, alice] = [await person(), await person()];
    const key = await keyOf(app);
    const to = ({ id }) => ({ body: { userId: id, subject: "From an app", body: "" } });
    expect(await statusOf(app.call(api.send, to(app)))).toBe(403);
    expect(await statusOf(key(api.send, to(app)))).toBe(200);
    expect(await statusOf(key(api.send, to(alice)))).toBe(403);
    const params = { userId: app.id };
    expect(await statusOf(key(api.allowSender, { params }))).toBe(403);
    await operator(api.allowSender, { params });
    const { id } = await key(api.send, to(alice));
    expect(await key(api.getMessage, { params: { id } })).toMatchObject({ userId: alice.id });
    await operator(api.removeSender, { params });
    expect(await statusOf(key(api.send, to(alice)))).toBe(403);
  });

  test("no one else can read, mark or remove what is a user's", async () => {
    const [alice, eve] = [await person("sms"), await person()];
    const [id, later] = [await alice.send(), await alice.send({ sendAt: inMs(3_600_000) })];
    const contact = { id: alice.contacts[0].id };
    const calls = [
      eve.call(api.getMessage, { params: { id } }),
      eve.call(api.mark, { params: { id, event: "opened" } }),
      eve.call(api.removeContact, { params: contact }),
      eve.call(api.verifyContact, { params: contact, body: { code: "000000" } }),
      alice.call(api.getMessage, { params: { id: later } }),
      alice.call(api.cancel, { params: { id: later } }),
    ];
    expect(await Promise.all(calls.map(statusOf))).toEqual(calls.map(() => 404));
    expect(await statusOf(eve.call(api.sandbox, { query: { userId: alice.id } }))).toBe(403);
    expect([await eve.inbox(), await eve.received()]).toEqual([[], []]);
  });

  test("past the rate limit, messages reach only the inbox, in order and in pages", async () => {
    const alice = await person("sms");
    await alice.call(api.setPreference, { params: { channel: "sms", kind: "noise" }, body: { on: false } });
    await Promise.all([0, 1, 2].map(() => alice.send({ kind: "noise" })));
    const fates = async (count) => {
      const ids = await Promise.all(Array.from({ length: count }, () => alice.send()));
      return (await Promise.all(ids.map(settled))).filter(({ sms }) => sms[0] !== "skipped: rate limit")
        .length;
    };
    expect(await fates(PER_HOUR + 5)).toBe(PER_HOUR);
    await box.db.execute(
      sql`update notifications.inboxes set filled_at = filled_at - interval '13 minutes' where user_id = ${alice.id}`,
    );
    expect(await fates(3)).toBe(2);
    expect(await alice.received()).toHaveLength(PER_HOUR + 2);

    const first = await alice.call(api.inbox, { query: { limit: 20 } });
    const rest = await alice.call(api.inbox, { query: { cursor: first.next } });
    expect([...first.items, ...rest.items].map(({ seq }) => seq)).toEqual(
      Array.from({ length: 21 }, (_, i) => 21 - i),
    );
    expect(rest.next).toBeNull();
  });

  test("a scheduled message goes at its time and not before, unless it is cancelled", async () => {
    const alice = await person();
    const [sendAt, tomorrow] = [inMs(300), await alice.send({ sendAt: inMs(86_400_000) })];
    const id = await alice.send({ sendAt });
    const { sentAt } = await until("the message", async () => (await alice.inbox())[0]);
    expect(sentAt >= sendAt).toBe(true);
    expect(await statusOf(operator(api.cancel, { params: { id } }))).toBe(409);
    expect(await deliveriesOf(tomorrow)).toEqual([]);
    await operator(api.cancel, { params: { id: tomorrow } });
    expect(await statusOf(deliveriesOf(tomorrow))).toBe(404);
  });
});

describe("addresses", () => {
  test("an address gets nothing but its code until that is typed in, and the code is nowhere else", async () => {
    const alice = await person();
    const contact = await alice.call(api.addContact, {
      body: { channel: "sms", address: " +44 (0)20 7946-0018" },
    });
    expect(contact).toMatchObject({ address: "+442079460018", verified: false });
    expect((await settled(await alice.send())).sms).toEqual(["skipped: no address"]);
    const { text } = await until("the code", async () => (await alice.call(api.sandbox)).items[0]);
    expect(await alice.inbox()).toMatchObject([{ subject: "Hello" }]);

    const guess = (code) => alice.call(api.verifyContact, { params: { id: contact.id }, body: { code } });
    const [code] = /\d{6}/.exec(text);
    const wrong = code === "000000" ? "000001" : "000000";
    for (let i = 0; i < 5; i++) await expect(guess(wrong)).rejects.toThrow("is not the one");
    await expect(guess(code)).rejects.toThrow("guessed too often");
    await enlist(alice.call, "sms", contact.address);
    expect((await settled(await alice.send())).sms[1]).toMatch(/^accepted/);
  });

  test("one address gets five codes an hour, whoever asks", async () => {
    const body = { channel: "email", address: "Victim@Example.com" };
    const statuses = await Promise.all(
      Array.from({ length: 7 }, async () => statusOf((await person()).call(api.addContact, { body }))),
    );
    expect(statuses.sort()).toEqual([200, 200, 200, 200, 200, 429, 429]);
  });

  test("what could never be reached is refused", async () => {
    const { call } = await person();
    const device = await call(api.newDevice);
    const push = (changes) => ({ channel: "push", subscription: { ...device, ...changes } });
    for (const [body, why] of [
      [{ channel: "email", address: "a@example.com, b@example.com" }, "must be an email address"],
      [{ channel: "sms", address: "020 7946 0018" }, "starts with +"],
      [push({ endpoint: "http://push.example/1" }), "must start with https://"],
      [push({ endpoint: "https://push.example/1" }), "until NOTIFICATIONS_PUSH_CONTACT is set"],
      [push({ keys: { ...device.keys, p256dh: "B".repeat(87) } }), "must be a P-256 public key"],
    ])
      await expect(call(api.addContact, { body })).rejects.toThrow(why);
  });
});

describe("preferences", () => {
  const clock = (ms) =>
    new Date(Date.now() + ms).toLocaleTimeString("en-GB", { timeZone: "Asia/Tokyo", timeStyle: "short" });
  const quietNow = () => ({ from: clock(-3_600_000), until: clock(3_600_000), timeZone: "Asia/Tokyo" });

  test("in quiet hours deliveries wait, and are then judged by the wishes and addresses of that moment", async () => {
    const alice = await person(...CHANNELS);
    await expect(
      alice.call(api.setQuietHours, { body: { ...quietNow(), timeZone: "Mars" } }),
    ).rejects.toThrow("timeZone must");
    await alice.call(api.setQuietHours, { body: quietNow() });
    const id = await alice.send();
    const waited = ["queued", "waiting: quiet hours"];
    expect(await settled(id)).toEqual({ inbox: ["accepted"], email: waited, push: waited, sms: waited });
    const { rows } = await box.db.execute(sql`
      select from notifications.deliveries where message_id = ${id} and due_at - now() between '55 min' and '61 min'`);
    expect(rows).toHaveLength(3);

    await alice.call(api.setPreference, { params: { channel: "email", kind: "all" }, body: { on: false } });
    await alice.call(api.removeContact, { params: { id: on(alice.contacts, "sms").id } });
    await alice.call(api.endQuietHours);
    await catchUp();
    expect(await settled(id)).toMatchObject({
      email: [...waited, "skipped: turned off"],
      sms: [...waited, "skipped: no address"],
      push: [...waited, "accepted: HTTP 201"],
    });
  });

  test("an email's links track it, and unsubscribe from its kind on a POST alone", async () => {
    const alice = await person("email");
    const id = await alice.send({ kind: "news", url: "https://example.com/é?a=1&b=2" });
    await settled(id);
    const { html, headers } = await PostalMime.parse((await alice.received())[0].raw);
    const [click, unsubscribe, pixel] = html.match(new RegExp(`${ORIGIN}[^"]+`, "g"));
    expect(headers.find(({ key }) => key === "list-unsubscribe").value).toBe(`<${unsubscribe}>`);

    for (const _ of [1, 2]) expect((await follow(pixel)).headers.get("content-type")).toBe("image/gif");
    expect((await follow(click)).headers.get("location")).toBe("https://example.com/%C3%A9?a=1&b=2");
    await alice.call(api.mark, { params: { id, event: "clicked" } });
    expect(await settled(id)).toMatchObject({
      email: ["queued", "accepted: SMTP 250", "opened", "clicked"],
      inbox: ["accepted", "opened", "clicked"],
    });

    for (const forged of [unsubscribe.replace(".news.", ".all."), pixel.replace("opened", "unsubscribe")])
      expect((await follow(forged, { method: "POST" })).status).toBe(404);
    expect(await (await follow(unsubscribe)).text()).toContain("<form");
    expect((await alice.call(api.preferences)).off).toEqual([]);
    await follow(unsubscribe, {
      method: "POST",
      body: new URLSearchParams({ "List-Unsubscribe": "One-Click" }),
    });
    expect((await settled(await alice.send({ kind: "news" }))).email[1]).toBe("skipped: turned off");
    expect((await settled(await alice.send())).email[1]).toMatch(/^accepted/);
  });
});

describe("failing providers", () => {
  test("a permanent failure is not tried again, and a dead subscription is removed", async () => {
    const alice = await person(...CHANNELS);
    await alice.setFault({ failureRate: 1, permanent: true });
    expect(await settled(await alice.send())).toMatchObject({
      email: ["queued", "failed: SMTP 550"],
      push: ["queued", "failed: HTTP 410"],
      sms: ["queued", "failed: HTTP 400 21614"],
    });
    expect((await alice.call(api.listContacts)).items.map(({ channel }) => channel).sort()).toEqual([
      "email",
      "sms",
    ]);
  });

  test("a retry waits for Retry-After", async () => {
    const alice = await person("push", "sms");
    await alice.setFault({ failureRate: 1, retryAfterSeconds: 600 });
    const id = await alice.send();
    await catchUp();
    const { rows } = await box.db.execute(sql`
      select failures from notifications.deliveries
      where message_id = ${id} and due_at - (history->0->>'at')::timestamptz between '600 s' and '660 s'`);
    expect(rows).toEqual([{ failures: 1 }, { failures: 1 }]);
  });

  test("what runs out of tries is a dead letter, which raises the alert until it is replayed or dropped", async () => {
    const alert = async () => {
      await catchUp();
      return Number(
        /^notifications_dead_letters (\d+)/m.exec(await (await fetch(`${url}/metrics`)).text())[1],
      );
    };
    const alice = await person("email", "sms");
    await alice.setFault({ failureRate: 1 });
    const id = await alice.send();
    const died = ["queued", "failed: SMTP 450", "failed: SMTP 450", "dead"];
    expect((await settled(id)).email).toEqual(died);
    const { items } = await operator(api.deadLetters);
    expect([items.length, await alert()]).toEqual([2, 2]);

    await alice.setFault({ failureRate: 0 });
    expect(await operator(api.replay, { body: { channel: "email" } })).toEqual({ count: 1 });
    expect(await operator(api.drop, { body: { ids: items.map((item) => item.id) } })).toEqual({ count: 1 });
    expect(await alert()).toBe(0);
    expect(stepsOf(on(await deliveriesOf(id), "email"))).toEqual([...died, "replayed", "accepted: SMTP 250"]);
    expect(await alice.received()).toMatchObject([{ deliveryId: on(items, "email").id }]);
  });
});

test("other services' events notify once, though they repeat or overlap", async () => {
  const events = await openEvents();
  const twice = async (topic, data) => {
    const event = { id: randomUUID(), key: "1", data };
    await Promise.all([events.publish(topic, event), events.publish(topic, event)]);
  };
  const [alice, bob] = [await person(), await person()];
  const mention = { params: { name: "mention" }, body: { subject: "@{{author}} says", body: "{{text}}" } };
  await operator(api.putTemplate, mention);
  await expect(
    operator(api.putTemplate, { ...mention, body: { subject: "{{who}}", body: "" } }),
  ).rejects.toThrow("has no {{who}}");

  const chat = (seq, count) => ({
    conversationId: "5",
    recipientIds: [alice.id],
    seq,
    count,
    senderId: bob.id,
    preview: `Up to ${seq}`,
  });
  await Promise.all([chat(1, 1), chat(3, 2), chat(3, 3)].map((data) => twice(missedTopic, data)));
  await twice(mentionsTopic, { userId: alice.id, postId: "1", author: bob, text: "Hi @alice" });
  await twice(sharesTopic, {
    namespaceId: "1",
    name: "R&D",
    ownerId: bob.id,
    ownerHandle: "bob",
    userId: alice.id,
    role: "reader",
  });
  await twice(repeatedSignIns, {
    userId: alice.id,
    deviceId: "1",
    device: "Phone",
    at: "2027-01-31T12:00:00.000Z",
  });
  await catchUp();
  await twice(missedTopic, chat(2, 2));
  await catchUp();

  expect(
    (await alice.inbox()).map(({ kind, subject, body }) => `${kind} | ${subject} | ${body}`).sort(),
  ).toEqual([
    `chat | 1 new message, the last from ${bob.handle} | Up to 1`,
    `chat | 2 new messages, the last from ${bob.handle} | Up to 3`,
    `mention | @${bob.handle} says | Hi @alice`,
    "share | bob shared R&D with you | Your role in R&D is reader.",
    expect.stringMatching(/^sign-in .* Phone signed in at Sun, 31 Jan 2027 12:00:00 GMT/),
  ]);
});

test("a channel's topic hears of its own deliveries", async () => {
  const events = await openEvents();
  const published = async (channel) =>
    (await events.topics()).find(({ name }) => name === topicOf(channel).name)?.published ?? 0;
  const alice = await person("push");
  const before = await published("push");
  await alice.send();
  await expect.poll(() => published("push"), { timeout: 30_000 }).toBeGreaterThan(before);
});
