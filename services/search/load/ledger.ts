// What the load script is given, and what it notes down for the audit.
import { z } from "zod";

/** The made-up site is in sections of this many pages, which link only to each other. */
export const SECTION = 20;
/** These are crawled before the load begins. */
export const FIRST_SECTIONS = 10;
export const PATH = "/made-up-for-a-load/";

export const run = z.object({ origins: z.array(z.string()), mark: z.string(), operatorToken: z.string() });
export type Run = z.infer<typeof run>;

/** A section has pages on every origin. */
export const urlOf = ({ origins }: Pick<Run, "origins">, page: number) =>
  `${origins[page % origins.length]}${PATH}${page}`;

export const orderFor = ({ origins }: Pick<Run, "origins">, sections: number[]) => ({
  urls: sections.flatMap((section) => origins.map((_, i) => urlOf({ origins }, section * SECTION + i))),
  allowPrivate: origins,
  maxPages: sections.length * SECTION,
  delayMs: 10,
});

/** A search, and the URL that must come first. */
export interface Question {
  q: string;
  url: string;
}

const outcome = z.enum(["acknowledged", "refused", "unknown"]);

export const entry = z.discriminatedUnion("type", [
  z.object({ type: z.literal("crawl"), outcome, section: z.int() }),
  z.object({ type: z.literal("merge") }),
]);

export type Entry = z.infer<typeof entry>;
