// Demo conversations. Each message has a fixed clientId, so sending it again changes nothing.
import { api as accounts } from "@casebook/accounts/api";
import type { Seed } from "@casebook/platform/lab";
import { api } from "./api.ts";

const CONVERSATIONS: { title?: string; lines: [handle: string, text: string][] }[] = [
  {
    lines: [
      ["alice", "Did my message reach your laptop too?"],
      ["operator", "It did, as soon as I opened the lid."],
      ["alice", "Each device catches up from its own cursor."],
    ],
  },
  {
    lines: [
      ["bob", "Lunch at noon?"],
      ["alice", "Yes. The noodle place?"],
    ],
  },
  {
    title: "Design review",
    lines: [
      ["operator", "What happens if Redis drops the last message?"],
      ["bob", "Every instance asks Postgres once a second."],
      ["alice", "So it arrives late, but it arrives."],
    ],
  },
];

export const seed: Seed = async (as) => {
  for (const { title, lines } of CONVERSATIONS) {
    const calls = await Promise.all([...new Set(lines.map(([handle]) => handle))].map(as));
    const members = await Promise.all(calls.map(async (call) => (await call(accounts.me)).id));
    const [starter] = calls;
    if (!starter) continue;
    const { items } = await starter(api.listConversations, { query: { limit: 1000 } });
    const params =
      items.find((known) => known.title === title && known.ownerId === members[0]) ??
      (await starter(api.createConversation, { body: { members, title } }));
    for (const [i, [handle, text]] of lines.entries())
      await (await as(handle))(api.sendMessage, { params, body: { clientId: `demo-${i}`, text } });
  }
};
