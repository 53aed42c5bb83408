// Web Push (RFC 8030), encrypted for the browser (RFC 8291) and signed with VAPID (RFC 8292). The endpoint is a URL
// that a user gave us, so it is reached only through the egress guard, and no redirect is followed. The delivery's ID
// is the Topic, under which a second copy replaces one that is still waiting.
import { type Egress, guardedAgent, isForbidden } from "@casebook/platform/egress";
import { LRUCache } from "lru-cache";
import { encrypt, getVapidHeaders } from "web-push";
import type { Links } from "../links.ts";
import { clipBytes } from "../text.ts";
import { type Letter, type Provider, TIMEOUT_MS, type Verdict, verdictOf } from "./provider.ts";

/** How long the push service keeps a message for a device that is off. */
const TTL_SECONDS = 86_400;
/** A push service need take only 4,096 bytes. That leaves this much for a body, even if JSON doubles it. */
const MAX_BODY_BYTES = 1200;

export interface Vapid {
  contact: string;
  publicKey: string;
  privateKey: string;
}

export function pushProvider(
  { contact, publicKey, privateKey }: Vapid,
  links: Links,
  egress?: Egress,
): Provider {
  const agent = guardedAgent(egress);
  // A token lasts for 12 hours, and signing one costs as much as the rest of a send.
  const tokens = new LRUCache<string, string>({
    max: 100,
    ttl: 3_600_000,
    memoMethod: (origin) =>
      getVapidHeaders(origin, contact, publicKey, privateKey, "aes128gcm").Authorization,
  });

  async function send(letter: Letter): Promise<Verdict> {
    const { id, address, keys } = letter;
    if (!keys) return { is: "gone", detail: "no keys" };
    const { origin, pathname, search } = new URL(address);
    const { statusCode, headers, body } = await agent.request({
      origin,
      path: pathname + search,
      method: "POST",
      headers: {
        authorization: tokens.memo(origin),
        "content-encoding": "aes128gcm",
        "content-type": "application/octet-stream",
        ttl: String(TTL_SECONDS),
        topic: id.replaceAll("-", ""),
      },
      body: encrypt(keys.p256dh, keys.auth, payloadOf(letter, links), "aes128gcm").cipherText,
      // For the whole exchange, so that an endpoint cannot keep a worker by answering a byte at a time.
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await body.dump().catch(() => {});
    const detail = `HTTP ${statusCode}`;
    if (statusCode === 404 || statusCode === 410) return { is: "gone", detail };
    return verdictOf(statusCode, headers["retry-after"], detail);
  }

  return {
    send: (letter) =>
      send(letter).catch((error) =>
        isForbidden(error) ? { is: "permanent", detail: "not a public address" } : Promise.reject(error),
      ),
    close: () => agent.close(),
  };
}

/** For a service worker: it shows `title` and `body` with `id` as the tag, fetches `opened`, and opens `url` on a click. */
const payloadOf = ({ id, userId, kind, subject, body, hasUrl }: Letter, links: Links) =>
  JSON.stringify({
    id,
    title: subject,
    body: clipBytes(body, MAX_BODY_BYTES),
    url: hasUrl ? links.clicked(id) : undefined,
    opened: links.opened(id),
    unsubscribe: links.unsubscribe(userId, { channel: "push", kind }),
  });
