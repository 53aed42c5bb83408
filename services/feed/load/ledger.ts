// What the load scripts are given, and what they note down for the audit.
import { z } from "zod";

/** A user who is signed in. `sources` are the IDs of those whose posts belong in their home. */
export const member = z.object({ id: z.string(), token: z.string(), sources: z.array(z.string()) });

/** Every text of one run starts with its `tag`. */
export const run = z.object({ url: z.string(), tag: z.string() });

/** The text names the post, so that it can be found even if its ID never came back. */
export const entry = z.object({
  outcome: z.enum(["acknowledged", "refused", "unknown"]),
  authorId: z.string(),
  text: z.string(),
  id: z.string().optional(),
});

export type Member = z.infer<typeof member>;
export type Run = z.infer<typeof run>;
export type Entry = z.infer<typeof entry>;
