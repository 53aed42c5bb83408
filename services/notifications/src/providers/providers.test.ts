// Each adapter against its sandbox, with what the service's own settings never get wrong.
import { randomBytes, randomUUID } from "node:crypto";
import { afterTest } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { generateVAPIDKeys } from "web-push";
import { Links } from "../links.ts";
import { Mailbox } from "../sandbox/mailbox.ts";
import { pushSandbox } from "../sandbox/push.ts";
import { httpReceiver } from "../sandbox/receiver.ts";
import { smtpSandbox } from "../sandbox/smtp.ts";
import { twilioSandbox } from "../sandbox/twilio.ts";
import { emailProvider } from "./email.ts";
import { pushProvider } from "./push.ts";
import { smsProvider } from "./sms.ts";

const links = new Links("https://casebook.example", randomBytes(32));
const devices = new Mailbox(undefined, randomBytes(32));
const mailbox = { receive: async () => undefined, deviceAt: (endpoint) => devices.deviceAt(endpoint) };
const vapid = () => ({ contact: "mailto:operator@example.com", ...generateVAPIDKeys() });

async function verdict(provider, address, keys = null) {
  const letter = {
    id: randomUUID(),
    userId: "1",
    kind: "general",
    subject: "Hello",
    body: "",
    hasUrl: false,
    address,
    keys,
  };
  const { is, detail } = await provider.send(letter).finally(provider.close);
  return `${is}: ${detail}`;
}

test("SMTP: a wrong password is the operator's to mend, and so is tried again", async () => {
  const server = await smtpSandbox(mailbox, afterTest);
  const send = (url) => verdict(emailProvider({ ...server, url }, links), "a@example.com");
  expect(await send(server.url)).toBe("accepted: SMTP 250");
  expect(await send(server.url.replace(/:\w+@/, ":wrong@"))).toBe("temporary: SMTP 535");
});

test("Twilio: a fault of the settings is tried again, and one of the message is not", async () => {
  const account = await twilioSandbox(mailbox, afterTest);
  const send = (changes, to = "+12025550100") => verdict(smsProvider({ ...account, ...changes }, links), to);
  expect(await send({ token: "wrong" })).toBe("temporary: HTTP 401 20003");
  expect(await send({ from: "+12025550199" })).toBe("temporary: HTTP 400 21606");
  expect(await send({}, "12")).toBe("permanent: HTTP 400 21211");
  const port = await httpReceiver(async () => ({ status: 502, body: ["Not Twilio"] }), afterTest);
  expect(await send({ url: `http://127.0.0.1:${port}` })).toBe("temporary: HTTP 502");
});

test("push: only the server that a device subscribed to is heard, and only with the device's keys", async () => {
  const ours = vapid();
  const egress = await pushSandbox(mailbox, ours.publicKey, afterTest);
  const { endpoint, keys } = devices.newDevice();
  const send = (identity, keys) => verdict(pushProvider(identity, links, egress), endpoint, keys);
  expect(await send(ours, keys)).toBe("accepted: HTTP 201");
  expect(await send(vapid(), keys)).toBe("temporary: HTTP 403");
  expect(await send({ ...ours, privateKey: vapid().privateKey }, keys)).toBe("temporary: HTTP 403");
  expect(await send(ours, devices.newDevice().keys)).toBe("gone: HTTP 404");
});

test.each(["https://10.0.0.1/a", "https://[fe80::1]/a", "https://inner.test/a"])(
  "push: %s is never dialled",
  async (endpoint) => {
    const dialled = [];
    const egress = {
      resolve: async () => ["192.168.0.1"],
      dial: async (target) => dialled.push(target) && null,
    };
    expect(await verdict(pushProvider(vapid(), links, egress), endpoint, devices.newDevice().keys)).toBe(
      "permanent: not a public address",
    );
    expect(dialled).toEqual([]);
  },
);
