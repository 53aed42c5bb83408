// What the load scripts note down for the audit.
import { z } from "zod";

const outcome = z.enum(["acknowledged", "refused", "unknown"]);

export const entry = z.discriminatedUnion("type", [
  /** `link` names the link in all its targets, so that it can be found even if its code never came back. */
  z.object({
    type: z.literal("write"),
    outcome,
    link: z.string(),
    code: z.string().optional(),
    url: z.string().nullable(),
  }),
  z.object({ type: z.literal("click"), outcome, code: z.string() }),
]);

export type Entry = z.infer<typeof entry>;

export interface Link {
  name: string;
  code: string;
  shortUrl: string;
  url: string;
}
