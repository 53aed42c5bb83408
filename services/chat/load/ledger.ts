// What the load script notes down for the audit: one line for each conversation, once it is over.
import { z } from "zod";

export const talk = z.object({
  conversationId: z.string(),
  /** In the order that they were first sent. `seqs` has the answer to the send and to each resend. */
  sends: z.array(
    z.object({
      userId: z.string(),
      text: z.string(),
      outcome: z.enum(["acknowledged", "refused", "unknown"]),
      seqs: z.array(z.int()),
    }),
  ),
  /** The texts that each device was sent, as they came off its sockets. */
  devices: z.array(z.array(z.string())),
});

export type Talk = z.infer<typeof talk>;
