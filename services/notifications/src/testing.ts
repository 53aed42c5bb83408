// Notification services for tests: instances in this process that share one sandbox, and people to notify.
import { randomInt } from "node:crypto";
import { connect } from "@casebook/platform/api";
import { type Defer, until } from "@casebook/platform/flow";
import { sandbox } from "@casebook/platform/testing";
import type { z } from "zod";
import { api, type Channel, type Delivery } from "./api.ts";
import { enlist } from "./enlist.ts";
import { notifications } from "./index.ts";

export const ORIGIN = "https://casebook.example";

/** A history in few words: `["queued", "failed: HTTP 429"]`. */
export const stepsOf = ({ history }: Pick<Delivery, "history">) =>
  history.map(({ event, detail }) => (detail ? `${event}: ${detail}` : event));

export async function notifiers(defer?: Defer) {
  const box = await sandbox(defer);
  const operatorToken = await box.token({ operator: true });

  async function instance(settings: NodeJS.ProcessEnv = {}) {
    const running = await box.start(notifications, { NOTIFICATIONS_ORIGIN: ORIGIN, ...settings });
    const operator = connect(running.url, operatorToken);
    const deliveriesOf = async (id: string) =>
      (await operator(api.getMessage, { params: { id } })).deliveries;

    /** A new user with a verified address on each of `channels`. */
    async function person(...channels: Channel[]) {
      const user = await box.user();
      const call = connect(running.url, user.token);
      const wanted = { email: `${user.handle}@example.com`, sms: `+1555${randomInt(1e8, 1e9)}`, push: "" };
      const contacts = await Promise.all(channels.map((channel) => enlist(call, channel, wanted[channel])));
      const send = async (more: Partial<z.input<typeof api.send.body>> = {}, idempotencyKey?: string) => {
        const wording = more.template ? {} : { subject: "Hello", body: "There" };
        return (await operator(api.send, { body: { userId: user.id, ...wording, ...more }, idempotencyKey }))
          .id;
      };
      return {
        ...user,
        call,
        contacts,
        send,
        inbox: async () => (await call(api.inbox, { query: { limit: 1000 } })).items,
        /** Newest first, and without the codes. */
        received: async () =>
          (await call(api.sandbox, { query: { limit: 1000 } })).items.filter(
            ({ text }) => !text.includes("Your code"),
          ),
        setFault: (fault: Omit<z.input<typeof api.setFault.body>, "address">) =>
          Promise.all(contacts.map(({ address }) => operator(api.setFault, { body: { address, ...fault } }))),
      };
    }

    /** The histories of a message by channel, once none of its deliveries is queued. */
    const settled = (id: string) =>
      until(`${id} to settle`, async () => {
        const all = await deliveriesOf(id);
        const isDone = all.length > 0 && all.every(({ state }) => state !== "queued");
        return isDone ? Object.fromEntries(all.map((one) => [one.channel, stepsOf(one)])) : undefined;
      });

    /** Follows a link from a message. */
    const follow = (link: string, init?: RequestInit) =>
      fetch(link.replace(ORIGIN, running.url), { ...init, redirect: "manual" });

    return { ...running, operator, person, deliveriesOf, settled, follow };
  }
  return { ...box, operatorToken, instance };
}
