// What the load script notes down for the audit.
import { z } from "zod";

/** One upload. An acknowledged one has its version, and its blocks as the script itself hashed them. */
export const entry = z.object({
  namespaceId: z.string(),
  path: z.string(),
  size: z.number(),
  outcome: z.enum(["acknowledged", "refused", "unknown"]),
  version: z.number().optional(),
  blocks: z.array(z.object({ hash: z.string(), size: z.number() })).optional(),
});

export type Entry = z.infer<typeof entry>;

export const owner = z.object({ namespaceId: z.string(), token: z.string() });
export type Owner = z.infer<typeof owner>;
