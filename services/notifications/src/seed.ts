// Demo users with addresses, a template, and a first message each. A channel with a real provider is left alone.
import { api as accounts } from "@casebook/accounts/api";
import type { Seed } from "@casebook/platform/lab";
import { api } from "./api.ts";
import { enlist } from "./enlist.ts";

const USERS = ["operator", "alice", "bob"];
const WELCOME = {
  subject: "Welcome to {{team}}, {{name}}",
  body: "This went to your inbox, and to each address that you have verified.",
};

export const seed: Seed = async (as) => {
  const operator = await as("operator");
  const { sandboxed } = await operator(api.channels);
  await operator(api.putTemplate, { params: { name: "welcome" }, body: WELCOME });
  await operator(api.allowSender, { params: { userId: (await operator(accounts.me)).id } });

  await Promise.all(
    USERS.map(async (name, i) => {
      const call = await as(name);
      // Both are set aside for fiction.
      const addresses = { email: `${name}@example.com`, sms: `+1202555010${i}`, push: "" };
      await Promise.all(sandboxed.map((channel) => enlist(call, channel, addresses[channel])));
      if ((await call(api.inbox)).items.some(({ kind }) => kind === "welcome")) return;
      const { id: userId } = await call(accounts.me);
      const values = { team: "R&D", name };
      await operator(api.send, {
        body: { userId, kind: "welcome", template: "welcome", values, channels: sandboxed },
      });
    }),
  );
};
