// What the load script notes down.
import { z } from "zod";

const outcome = z.enum(["acknowledged", "refused", "unknown"]);

export const entry = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("eventual"),
    key: z.string(),
    value: z.string().nullable(),
    replaces: z.array(z.string()),
    outcome,
  }),
  z.object({ type: z.literal("tally"), outcome }),
  z.object({
    type: z.literal("strong"),
    key: z.string(),
    kind: z.enum(["read", "write", "cas"]),
    value: z.string().nullable(),
    expected: z.string().nullable().optional(),
    outcome: z.enum(["done", "refused", "unknown"]),
    beganAt: z.number(),
    endedAt: z.number(),
  }),
]);
export type Entry = z.infer<typeof entry>;
