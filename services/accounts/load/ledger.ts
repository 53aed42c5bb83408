// What the load script notes down of each newcomer.
import { z } from "zod";

const outcome = z.enum(["acknowledged", "refused", "unknown"]);

export const newcomer = z.object({ handle: z.string(), signUp: outcome, signIn: outcome.optional() });
export type Newcomer = z.infer<typeof newcomer>;
