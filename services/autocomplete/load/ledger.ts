// What the load script is given, and what it notes down for the audit.
import { z } from "zod";

/** The tag for "no language", so that the load's phrases are suggested to no one else. */
export const LOCALE = "zxx";

export interface Run {
  /** What every search of this run starts with, and no imported phrase does. */
  mark: string;
  importId: string;
  operatorToken: string;
}

/** A phrase, and the right suggestions after each of its letters. */
export interface Typing {
  text: string;
  answers: string[];
}

const outcome = z.enum(["acknowledged", "refused", "unknown"]);

export const entry = z.discriminatedUnion("type", [
  z.object({ type: z.literal("search"), outcome, text: z.string(), user: z.int() }),
  z.object({ type: z.literal("rebuild"), version: z.int() }),
]);

export type Entry = z.infer<typeof entry>;
