// Looking into the sandboxes, and breaking them.
import { Problem } from "@casebook/platform/api";
import { handle } from "@casebook/platform/service";
import { api } from "../api.ts";
import type { Mailbox } from "./mailbox.ts";

export const sandboxRoutes = (mailbox: Mailbox) => [
  handle(api.sandbox, async ({ caller, query: { userId = caller.userId, ...paging } }) => {
    if (userId !== caller.userId && !caller.operator)
      throw new Problem(403, "Only an operator may name another user.");
    return mailbox.list(userId, paging);
  }),
  handle(api.newDevice, async () => mailbox.newDevice()),
  handle(api.setFault, ({ body }) => mailbox.setFault(body)),
];
