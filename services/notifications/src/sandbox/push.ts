// A stand-in for a push service and the browser behind it. The first checks the VAPID token and the headers, and the
// second decrypts the message.
/// <reference path="http_ece.d.ts" />
import { createPublicKey } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import type { Egress } from "@casebook/platform/egress";
import type { Defer } from "@casebook/platform/flow";
import { decrypt } from "http_ece";
import { jwtVerify } from "jose";
import { SANDBOX_PUSH_ORIGIN } from "../subscriptions.ts";
import type { Mailbox } from "./mailbox.ts";
import { httpReceiver } from "./receiver.ts";

const MAX_BYTES = 4096;
const MAX_TOKEN_SECONDS = 86_400;

/** Returns the way there for the guard: whatever it is asked for, it dials nothing else. */
export async function pushSandbox(
  mailbox: Pick<Mailbox, "receive" | "deviceAt">,
  serverKey: string,
  defer: Defer,
): Promise<Egress> {
  const point = Buffer.from(serverKey, "base64url");
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString("base64url"));
  const key = createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } });

  async function isSigned(token: string): Promise<boolean> {
    const { payload } = await jwtVerify(token, key, { algorithms: ["ES256"], audience: SANDBOX_PUSH_ORIGIN });
    return (
      Number(payload.exp) <= Date.now() / 1000 + MAX_TOKEN_SECONDS &&
      /^(mailto|https):/.test(payload.sub ?? "")
    );
  }

  const port = await httpReceiver(async ({ url, headers }, body) => {
    const [, token, signer] = /^vapid t=([\w.-]+), ?k=([\w-]+)$/.exec(headers.authorization ?? "") ?? [];
    if (!token) return { status: 401 };
    if (signer !== serverKey || !(await isSigned(token).catch(() => false))) return { status: 403 };
    if (!/^\d+$/.test(String(headers.ttl)) || !/^[\w-]{0,32}$/.test(String(headers.topic ?? "")))
      return { status: 400 };
    if (headers["content-encoding"] !== "aes128gcm") return { status: 400 };
    if (body.length > MAX_BYTES) return { status: 413 };

    const address = SANDBOX_PUSH_ORIGIN + url;
    const { curve, auth } = mailbox.deviceAt(address);
    let raw: string;
    try {
      raw = String(decrypt(body, { version: "aes128gcm", privateKey: curve, authSecret: auth }));
    } catch {
      return { status: 404 }; // These keys were not given out with this endpoint.
    }
    const { id: deliveryId, title: subject, body: text } = JSON.parse(raw);
    const failure = await mailbox.receive({ channel: "push", address, deliveryId, subject, text, raw });
    return failure ? { status: failure.permanent ? 410 : 429, ...failure } : { status: 201 };
  }, defer);

  return {
    allow: new Set([SANDBOX_PUSH_ORIGIN]),
    resolve: async () => ["127.0.0.1"],
    async dial() {
      const socket = connect({ host: "127.0.0.1", port, noDelay: true });
      await once(socket, "connect");
      return socket;
    },
  };
}
