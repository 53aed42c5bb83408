// The service's settings. A channel stays in the sandbox until its provider is named, and half a provider is an error.
import { count, httpOrigin } from "@casebook/platform/service";
import { z } from "zod";

const GO_TOGETHER = [
  ["NOTIFICATIONS_SMTP_URL", "NOTIFICATIONS_EMAIL_FROM"],
  ["NOTIFICATIONS_TWILIO_SID", "NOTIFICATIONS_TWILIO_TOKEN", "NOTIFICATIONS_SMS_FROM"],
] as const;

export const config = z
  .object({
    /** What the links in messages start with. */
    NOTIFICATIONS_ORIGIN: httpOrigin,
    NOTIFICATIONS_PER_HOUR: count.default(60),
    NOTIFICATIONS_TRIES: count.default(18),
    /** For each channel, on each instance. */
    NOTIFICATIONS_WORKERS: count.default(100),

    NOTIFICATIONS_SMTP_URL: z
      .url({ protocol: /^smtps?$/, hostname: /./, error: "must be a URL such as smtps://user:password@host" })
      .optional(),
    NOTIFICATIONS_EMAIL_FROM: z
      .string()
      .regex(
        /^[^\s@<>]+@[\w.-]+$|^[^<>\n]*<[^\s@<>]+@[\w.-]+>$/,
        "must be an address such as Casebook <no-reply@example.com>",
      )
      .optional(),
    NOTIFICATIONS_PUSH_CONTACT: z
      .url({ protocol: /^(mailto|https)$/, error: "must be a mailto: or https: URL" })
      .optional(),
    NOTIFICATIONS_TWILIO_URL: httpOrigin.default("https://api.twilio.com"),
    NOTIFICATIONS_TWILIO_SID: z
      .string()
      .regex(/^AC[\da-f]{32}$/i, "must be AC and 32 hex digits")
      .optional(),
    NOTIFICATIONS_TWILIO_TOKEN: z.string().optional(),
    NOTIFICATIONS_SMS_FROM: z.string().optional(),
  })
  .check(({ value, issues }) => {
    for (const names of GO_TOGETHER) {
      const [given, missing] = [names.find((name) => value[name]), names.find((name) => !value[name])];
      if (given && missing)
        issues.push({
          code: "custom",
          input: value,
          path: [missing],
          message: `must be set beside ${given}`,
        });
    }
  });

export type Config = z.output<typeof config>;
