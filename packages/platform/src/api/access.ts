// How rules name requests: by method and by a pattern over the path. API keys and rate limits share it.
import { z } from "zod";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] as const;

/** A HEAD counts as a GET. */
export const methods = z
  .array(z.enum(METHODS, `must be one of ${METHODS.join(", ")}`), "must be a list such as [GET, POST]")
  .min(1, "must not be empty")
  .max(METHODS.length, "must not repeat a method");

/** `*` stands for one segment, and `**` for any number, or none. */
export const pathPattern = z
  .string("must be a path such as /api/shortener/**")
  .max(200, "must be at most 200 characters")
  .regex(/^\/[^\s?#\\\p{Cc}\p{Cs}]*$/u, "must start with / and hold no space, query or backslash")
  .refine((path) => path.split("/").length <= 17, "must have at most 16 segments")
  .refine((path) => !/[^/*]\*|\*[^/*]|\*{3}/.test(path), "may use * and ** only as whole segments")
  .refine((path) => !/\/(\.|%2e){1,2}(\/|$)/i.test(path), "must not hold . or .. as a segment");

export const accessRule = z.strictObject({
  effect: z.enum(["allow", "deny"]).default("allow"),
  /** Every method, if left out. */
  methods: methods.optional(),
  path: pathPattern,
});

export type AccessRule = z.infer<typeof accessRule>;
