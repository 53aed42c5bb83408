// HTTP in, HTTP out.
import { invalid } from "@casebook/platform/api";
import type { Db } from "@casebook/platform/db";
import type { Users } from "@casebook/platform/identity";
import { handle } from "@casebook/platform/service";
import { eq } from "drizzle-orm";
import { api, type Channel } from "./api.ts";
import type { Contacts } from "./contacts.ts";
import { listDead, settleDead } from "./dead-letters.ts";
import type { Messages } from "./messages.ts";
import type { Preferences } from "./preferences.ts";
import { senders } from "./schema.ts";
import type { Send } from "./send.ts";
import type { Templates } from "./templates.ts";

export const messageRoutes = (send: Send, messages: Messages) => [
  handle(api.send, async ({ caller, body, idempotency }) => ({ id: await send(caller, body, idempotency) })),
  handle(api.getMessage, ({ caller, params }) => messages.get(caller, params.id)),
  handle(api.cancel, ({ caller, params }) => messages.cancel(caller, params.id)),
  handle(api.inbox, ({ caller, query }) => messages.inbox(caller.userId, query)),
  handle(api.mark, ({ caller, params }) => messages.mark(caller.userId, params.id, params.event)),
];

export const settingRoutes = (
  contacts: Contacts,
  preferences: Preferences,
  channels: { sandboxed: Channel[]; applicationServerKey: string },
) => [
  handle(api.channels, async () => channels),
  handle(api.addContact, ({ caller, body }) => contacts.add(caller.userId, body)),
  handle(api.listContacts, async ({ caller }) => ({ items: await contacts.list(caller.userId), next: null })),
  handle(api.verifyContact, ({ caller, params, body }) =>
    contacts.verify(caller.userId, params.id, body.code),
  ),
  handle(api.removeContact, ({ caller, params }) => contacts.remove(caller.userId, params.id)),

  handle(api.preferences, ({ caller }) => preferences.of(caller.userId)),
  handle(api.setPreference, ({ caller, params, body }) => preferences.set(caller.userId, params, body.on)),
  handle(api.setQuietHours, ({ caller, body }) => preferences.setQuietHours(caller.userId, body)),
  handle(api.endQuietHours, ({ caller }) => preferences.setQuietHours(caller.userId, null)),
];

export const operatorRoutes = (db: Db, users: Users, templates: Templates) => [
  handle(api.allowSender, async ({ params: { userId } }) => {
    if (!(await users.byId([userId])).has(userId)) throw invalid("userId", "is not a user", 404);
    await db
      .insert(senders)
      .values({ userId: BigInt(userId) })
      .onConflictDoNothing();
  }),
  handle(api.removeSender, async ({ params }) =>
    db.delete(senders).where(eq(senders.userId, BigInt(params.userId))),
  ),

  handle(api.listTemplates, ({ query }) => templates.list(query)),
  handle(api.putTemplate, ({ params, body }) => templates.put(params.name, body)),
  handle(api.deleteTemplate, ({ params }) => templates.delete(params.name)),

  handle(api.deadLetters, ({ query }) => listDead(db, query)),
  handle(api.replay, async ({ body }) => ({ count: await settleDead(db, "replayed", body) })),
  handle(api.drop, async ({ body }) => ({ count: await settleDead(db, "dropped", body) })),
];
