// What the load script notes down for the audit, and what it is given.
import { z } from "zod";

/** One call. `subject` names the message, so that it can be found even if its ID never came back. */
export const entry = z.object({
  outcome: z.enum(["acknowledged", "refused", "unknown"]),
  subject: z.string(),
  channel: z.string(),
  sendAt: z.string().optional(),
});

export const member = z.object({ id: z.string(), token: z.string() });
/** `token` may send. */
export const run = z.object({ tag: z.string(), token: z.string() });

export type Entry = z.infer<typeof entry>;
export type Member = z.infer<typeof member>;
export type Run = z.infer<typeof run>;
