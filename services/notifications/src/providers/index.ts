// Each channel's provider: the one that the settings name, or else the same adapter pointed at a sandbox on loopback.
// Neither is loaded or started before its first delivery.
import { createECDH } from "node:crypto";
import { type Log, Teardown } from "@casebook/platform/flow";
import { CHANNELS, type Channel } from "../api.ts";
import type { Links } from "../links.ts";
import type { Mailbox } from "../sandbox/mailbox.ts";
import type { Config } from "../settings.ts";
import type { Provider, Send } from "./provider.ts";

export function openProviders(config: Config, vapidKey: Buffer, links: Links, mailbox: Mailbox, log: Log) {
  const { defer, run: stop } = new Teardown();
  const curve = createECDH("prime256v1");
  curve.setPrivateKey(vapidKey);
  const keys = { publicKey: curve.getPublicKey("base64url"), privateKey: vapidKey.toString("base64url") };

  const {
    NOTIFICATIONS_SMTP_URL: smtpUrl,
    NOTIFICATIONS_PUSH_CONTACT: contact,
    NOTIFICATIONS_TWILIO_SID: sid,
  } = config;
  const openers: Record<Channel, () => Promise<Provider>> = {
    async email() {
      const server = smtpUrl
        ? { url: smtpUrl, from: config.NOTIFICATIONS_EMAIL_FROM ?? "" }
        : await (await import("../sandbox/smtp.ts")).smtpSandbox(mailbox, defer);
      return (await import("./email.ts")).emailProvider(server, links);
    },
    async push() {
      const egress = contact
        ? {}
        : await (await import("../sandbox/push.ts")).pushSandbox(mailbox, keys.publicKey, defer);
      const vapid = { contact: contact ?? "mailto:operator@sandbox.invalid", ...keys };
      return (await import("./push.ts")).pushProvider(vapid, links, egress);
    },
    async sms() {
      const {
        NOTIFICATIONS_TWILIO_URL: url,
        NOTIFICATIONS_TWILIO_TOKEN: token = "",
        NOTIFICATIONS_SMS_FROM: from = "",
      } = config;
      const account = sid
        ? { url, sid, token, from }
        : await (await import("../sandbox/twilio.ts")).twilioSandbox(mailbox, defer);
      return (await import("./sms.ts")).smsProvider(account, links);
    },
  };

  const opened = new Map<Channel, Promise<Provider>>();
  function providerOf(channel: Channel): Promise<Provider> {
    const known = opened.get(channel);
    if (known) return known;
    const opening = openers[channel]();
    opened.set(channel, opening);
    opening.then(
      (provider) => defer(provider.close),
      (err) => {
        log.error({ err }, `The ${channel} provider cannot be opened`);
        opened.delete(channel);
      },
    );
    return opening;
  }

  const send: Send = async (channel, letter) => {
    try {
      return await (await providerOf(channel)).send(letter);
    } catch (error) {
      const { code, name } = Object(error);
      return { is: "temporary", detail: typeof code === "string" ? code : String(name) };
    }
  };

  const isNamed = { email: smtpUrl, push: contact, sms: sid };
  return {
    send,
    stop,
    sandboxed: CHANNELS.filter((channel) => !isNamed[channel]),
    applicationServerKey: keys.publicKey,
  };
}
