// A stand-in for Twilio's Messages API. It checks the account, the form and its limits, and refuses with Twilio's codes.
import { randomBytes } from "node:crypto";
import type { Defer } from "@casebook/platform/flow";
import { MAX_SMS, type Twilio } from "../providers/sms.ts";
import type { Mailbox } from "./mailbox.ts";
import { httpReceiver, type Reply } from "./receiver.ts";

const FROM = "+15005550006";

const hex = () => randomBytes(16).toString("hex");
const refusal = (status: number, code: number): Reply => ({ status, body: { status, code } });

export async function twilioSandbox(mailbox: Pick<Mailbox, "receive">, defer: Defer): Promise<Twilio> {
  const [sid, token] = [`AC${hex()}`, hex()];
  const port = await httpReceiver(async ({ url, headers }, body) => {
    if (headers.authorization !== `Basic ${btoa(`${sid}:${token}`)}`) return refusal(401, 20003);
    if (url !== `/2010-04-01/Accounts/${sid}/Messages.json`) return refusal(404, 20404);
    const raw = headers["content-type"]?.startsWith("application/x-www-form-urlencoded") ? String(body) : "";
    const { To: address, From: from, Body: text } = Object.fromEntries(new URLSearchParams(raw));
    if (!address) return refusal(400, 21604);
    if (!/^\+[1-9]\d{6,14}$/.test(address)) return refusal(400, 21211);
    if (from !== FROM) return refusal(400, 21606);
    if (!text) return refusal(400, 21602);
    if (text.length > MAX_SMS) return refusal(400, 21617);

    const deliveryId = String(headers["i-twilio-idempotency-token"]);
    const failure = await mailbox.receive({ channel: "sms", address, deliveryId, subject: "", text, raw });
    if (failure) return failure.permanent ? refusal(400, 21614) : { ...refusal(429, 20429), ...failure };
    return { status: 201, body: { sid: `SM${hex()}`, status: "queued", to: address, from, body: text } };
  }, defer);
  return { url: `http://127.0.0.1:${port}`, sid, token, from: FROM };
}
