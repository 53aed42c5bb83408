// HTTP in, HTTP out.
import type { Db } from "@casebook/platform/db";
import { handle } from "@casebook/platform/service";
import { api } from "./api.ts";
import type { Directory } from "./directory.ts";
import { history, search } from "./history.ts";
import type { poller } from "./polls.ts";
import type { Writer } from "./writer.ts";

export function routes(
  { write }: Writer,
  directory: Directory,
  poll: ReturnType<typeof poller>,
  db: Db,
  searches: Db,
) {
  const by = ({ userId }: { userId: string }, { id }: { id: string }) => ({ userId, conversationId: id });
  return [
    handle(api.createConversation, async ({ caller, body, idempotency, res }) => {
      const { conversation, isNew } = await directory.create(caller.userId, body, idempotency);
      if (!isNew) res.status(200);
      return conversation;
    }),

    handle(api.listConversations, ({ caller, query }) => directory.list(caller.userId, query)),

    handle(api.getConversation, ({ caller, params }) => directory.get(caller.userId, params.id)),

    handle(api.listMembers, ({ caller, params, query }) =>
      directory.members(caller.userId, params.id, query),
    ),

    handle(api.addMembers, ({ caller, params, body }) =>
      directory.add(caller.userId, params.id, body.members),
    ),

    handle(api.removeMember, ({ caller, params }) =>
      write({ type: "leave", ...by(caller, params), members: [params.userId] }),
    ),

    handle(api.sendMessage, async ({ caller, params, body }) => ({
      seq: await write({ type: "send", ...by(caller, params), ...body }),
    })),

    handle(api.listMessages, ({ caller, params, query }) => history(db, caller.userId, params.id, query)),

    handle(api.editMessage, async ({ caller, params, body }) => ({
      seq: await write({ type: "edit", ...by(caller, params), seq: params.seq, ...body }),
    })),

    handle(api.deleteMessage, ({ caller, params }) =>
      write({ type: "delete", ...by(caller, params), seq: params.seq }),
    ),

    handle(api.mark, ({ caller, params, body }) =>
      write({ type: params.type, ...by(caller, params), ...body }),
    ),

    handle(api.search, ({ caller, query }) => search(searches, caller.userId, query)),

    handle(api.sync, async ({ caller, query, res }) => {
      const { items, cursor, more } = await poll(caller, query, res);
      return { items, next: more ? String(cursor) : null, cursor: String(cursor) };
    }),
  ];
}
