// What can be told of a push subscription before anything is sent to it. Where its endpoint leads cannot be: a name
// may change its answer, so that is for the egress guard, at each connection.
import { ECDH } from "node:crypto";
import { invalid } from "@casebook/platform/api";
import type { Subscription } from "./api.ts";

/** A name that can never resolve (RFC 6761). Only the sandbox's own dialer knows the way. */
export const SANDBOX_PUSH_ORIGIN = "https://push.sandbox.invalid";

export function checkSubscription({ endpoint, keys }: Subscription, sandboxed: boolean) {
  if (sandboxed && new URL(endpoint).origin !== SANDBOX_PUSH_ORIGIN)
    throw invalid("subscription.endpoint", "must be the sandbox's, until NOTIFICATIONS_PUSH_CONTACT is set");
  try {
    ECDH.convertKey(keys.p256dh, "prime256v1", "base64url");
  } catch {
    throw invalid("subscription.keys.p256dh", "must be a P-256 public key");
  }
  return { address: endpoint, keys };
}
