// An address is reached the way that it was added: through the sandbox, or through a real provider.
import { sql } from "drizzle-orm";
import type { Channel } from "./api.ts";

/** Whether the row `contact` was added the way that its channel works now. */
export const isUsable = (sandboxed: Channel[]) =>
  sql.raw(`contact.sandboxed = (contact.channel = any('{${sandboxed}}'))`);
