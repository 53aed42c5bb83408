// The users of a load: each has an address on every channel, at which the sandbox fails one call in five.
import { randomInt, randomUUID } from "node:crypto";
import { connect } from "@casebook/platform/api";
import { Fixable } from "@casebook/platform/flow";
import { concurrently, type Load } from "@casebook/platform/lab";
import { api, CHANNELS } from "../src/api.ts";
import { enlist } from "../src/enlist.ts";
import type { Member, Run } from "./ledger.ts";

export const FAILURE_RATE = 0.2;
/** Half of the default rate limit, so that few messages are held back. */
const MESSAGES_EACH = 30;
const MAX_USERS = 1000;

export const prepare: Load["prepare"] = async (stack, { rate, seconds }) => {
  const { sandboxed } = await stack.call(api.channels);
  if (sandboxed.length < CHANNELS.length)
    throw new Fixable(
      "This load would reach a real provider: restart without the NOTIFICATIONS_ settings that name one.",
    );

  const tag = randomUUID().slice(0, 8);
  const members: Member[] = [];
  await concurrently(Math.min(MAX_USERS, Math.ceil((rate * seconds) / MESSAGES_EACH)), 16, async (i) => {
    const { user, token } = await stack.signIn(`notified-${tag}-${i}`);
    const addresses = { email: `${user.handle}@example.com`, sms: `+999${randomInt(1e10, 1e11)}`, push: "" };
    for (const channel of CHANNELS) {
      const { address } = await enlist(connect(stack.url, token), channel, addresses[channel]);
      await stack.call(api.setFault, { body: { address, failureRate: FAILURE_RATE } });
    }
    members.push({ id: user.id, token });
  });
  return { members, runs: [{ tag, token: stack.token } satisfies Run] };
};
