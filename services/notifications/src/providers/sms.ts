// SMS through Twilio's Messages API. Twilio documents no key that makes creating a message idempotent: the delivery's
// ID goes in the header that its own webhooks use for this, and a retry after a lost answer may arrive twice.
import { Pool } from "undici";
import { z } from "zod";
import type { Links } from "../links.ts";
import { clipBytes } from "../text.ts";
import { type Provider, TIMEOUT_MS, verdictOf } from "./provider.ts";

/** Twilio's limit is in characters, but some count for several (error 21617). None counts for more than its bytes. */
export const MAX_SMS = 1600;
/** An unknown account, and a sender that is invalid or cannot send: faults of the settings, not of the message. */
const OUR_FAULTS = [20404, 21212, 21601, 21606, 21661];

export interface Twilio {
  url: string;
  sid: string;
  token: string;
  from: string;
}

const answer = z.object({
  sid: z
    .string()
    .regex(/^\w{34}$/)
    .optional(),
  code: z.int().nullish(),
});

export function smsProvider({ url, sid, token, from }: Twilio, links: Links): Provider {
  const pool = new Pool(url, {
    connectTimeout: TIMEOUT_MS,
    headersTimeout: TIMEOUT_MS,
    bodyTimeout: TIMEOUT_MS,
  });
  const path = `/2010-04-01/Accounts/${sid}/Messages.json`;
  const authorization = `Basic ${Buffer.from(`${sid}:${token}`).toString("base64")}`;

  return {
    async send({ id, address, subject, body, hasUrl }) {
      const link = hasUrl ? `\n${links.clicked(id)}` : "";
      const text = clipBytes(`${subject}\n${body}`.trim(), MAX_SMS - link.length) + link;
      const response = await pool.request({
        method: "POST",
        path,
        headers: {
          authorization,
          "content-type": "application/x-www-form-urlencoded",
          "i-twilio-idempotency-token": id,
        },
        body: String(new URLSearchParams({ To: address, From: from, Body: text })),
      });
      // The status decides. What a proxy answers in Twilio's place is not JSON.
      const { sid, code } = answer.safeParse(await response.body.json().catch(() => undefined)).data ?? {};
      const detail = `HTTP ${response.statusCode} ${sid ?? code ?? ""}`.trim();
      if (code && OUR_FAULTS.includes(code)) return { is: "temporary", detail };
      return verdictOf(response.statusCode, response.headers["retry-after"], detail);
    },
    close: () => pool.close(),
  };
}
