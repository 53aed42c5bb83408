// What the load script is given, and what it notes down.
import { z } from "zod";

export interface Client {
  id: string;
  token: string;
  key: string;
}

/** One call under the small limit. It was decided at some moment between the two times. */
export const attempt = z.object({
  userId: z.string(),
  sentAtMs: z.number(),
  answeredAtMs: z.number(),
  outcome: z.enum(["acknowledged", "refused", "unknown"]),
});
export type Attempt = z.infer<typeof attempt>;
