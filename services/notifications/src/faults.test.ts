import { connect } from "@casebook/platform/api";
import { Teardown, until } from "@casebook/platform/flow";
import { afterTest, faultyLink } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { api } from "./api.ts";
import { smtpSandbox } from "./sandbox/smtp.ts";
import { twilioSandbox } from "./sandbox/twilio.ts";
import { notifiers } from "./testing.ts";

/** A provider outside the service, whose `answer` decides what becomes of each call. */
async function twilio(answer) {
  const calls = [];
  const teardown = new Teardown();
  afterTest(teardown.run);
  const receive = async (arrival) => {
    calls.push(arrival);
    await answer(calls.length);
  };
  const { url, sid, token, from } = await twilioSandbox({ receive }, teardown.defer);
  const settings = {
    NOTIFICATIONS_TWILIO_URL: url,
    NOTIFICATIONS_TWILIO_SID: sid,
    NOTIFICATIONS_TWILIO_TOKEN: token,
    NOTIFICATIONS_SMS_FROM: from,
  };
  return { calls, settings };
}

test("what an instance was sending when it was cut off is sent again, under the same ID, with no event log", async () => {
  const box = await notifiers(afterTest);
  const postgres = await faultyLink(box.env.DATABASE_URL, afterTest);
  const { calls, settings } = await twilio((call) => call === 1 && postgres.become("cut"));
  const kafka = await faultyLink(`kafka://${box.env.KAFKA_BROKERS}`, afterTest);
  kafka.become("cut");
  const noKafka = { ...settings, KAFKA_BROKERS: new URL(kafka.url).host, LOG_LEVEL: "silent" };
  const doomed = await box.instance({ ...noKafka, DATABASE_URL: postgres.url });
  const alice = await doomed.person();
  await box.db.execute(sql`
    insert into notifications.contacts (user_id, channel, address, verified, sandboxed)
    values (${alice.id}, 'sms', '+12025550100', true, false)`);
  const id = await alice.send();
  await until("the first call", () => calls[0]);

  await box.db.execute(sql`update notifications.deliveries set due_at = now()`);
  const successor = await box.instance(noKafka);
  expect((await successor.settled(id)).sms).toEqual(["queued", expect.stringMatching(/^accepted/)]);
  expect(calls.map(({ deliveryId }) => deliveryId)).toEqual([calls[0].deliveryId, calls[0].deliveryId]);
  postgres.become("healthy");
});

test("after a restart, overdue schedules are sent, and no proof to a sandbox counts with a real provider", async () => {
  const box = await notifiers(afterTest);
  const before = await box.instance();
  const alice = await before.person("sms", "email");
  const id = await alice.send({ sendAt: new Date(Date.now() + 3_600_000).toISOString() });
  await before.stop();
  await box.db.execute(sql`update notifications.schedules set send_at = now() - interval '1 day'`);

  let answer;
  const { calls, settings } = await twilio(() => new Promise((resolve) => (answer = resolve)));
  const after = await box.instance({ ...settings, NOTIFICATIONS_WORKERS: "1" });
  expect(await after.settled(id)).toMatchObject({
    email: ["queued", "accepted: SMTP 250"],
    sms: ["skipped: no address"],
  });

  // The new code holds the only worker of its channel, and email goes on.
  const body = { channel: "sms", address: alice.contacts[0].address };
  expect(await connect(after.url, alice.token)(api.addContact, { body })).toMatchObject({ verified: false });
  await until("the code", () => calls[0]);
  const next = await after.operator(api.send, { body: { userId: alice.id, subject: "Meanwhile", body: "" } });
  expect((await after.settled(next.id)).email[1]).toMatch(/^accepted/);
  answer();
});

test("a named mail server is tried until it is back, and a push endpoint on this machine is never called", async () => {
  const box = await notifiers(afterTest);
  const mails = [];
  const { url, from } = await smtpSandbox({ receive: async (mail) => void mails.push(mail) }, afterTest);
  const [smtp, bystander] = [await faultyLink(url, afterTest), await faultyLink(url, afterTest)];
  for (const link of [smtp, bystander]) link.become("cut");
  const { person, settled } = await box.instance({
    NOTIFICATIONS_SMTP_URL: smtp.url,
    NOTIFICATIONS_EMAIL_FROM: from,
    NOTIFICATIONS_PUSH_CONTACT: "mailto:operator@example.com",
  });

  const alice = await person();
  await alice.call(api.addContact, { body: { channel: "email", address: "alice@example.com" } });
  await until("a try", smtp.refused);
  smtp.become("healthy");
  expect(await until("the mail", () => mails[0])).toMatchObject({ address: "alice@example.com" });

  const { keys } = await alice.call(api.newDevice);
  const endpoint = `https://localhost:${new URL(bystander.url).port}/push`;
  await alice.call(api.addContact, { body: { channel: "push", subscription: { endpoint, keys } } });
  expect((await settled(await alice.send())).push).toEqual(["queued", "failed: not a public address"]);
  expect(bystander.refused()).toBe(0);
});

test("half a provider stops the start", async () => {
  const box = await notifiers(afterTest);
  await expect(box.instance({ NOTIFICATIONS_TWILIO_TOKEN: "secret" })).rejects.toThrow(
    "NOTIFICATIONS_TWILIO_SID must be set beside NOTIFICATIONS_TWILIO_TOKEN",
  );
});
