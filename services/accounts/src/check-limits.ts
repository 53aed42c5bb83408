// Asking whether a name is taken tells who has an account, so it is limited. The limits are here, and not in the
// gateway's file, because they depend on what is asked and must hold on this service's own port too.
import type { IncomingMessage, ServerResponse } from "node:http";
import { credentialOf, type Identity } from "@casebook/platform/identity";
import {
  defineLimit,
  type Limiter,
  rateLimitHeaders,
  subscriberOf,
  tooManyRequests,
} from "@casebook/platform/limits";
import type { Forwarding } from "@casebook/platform/service";

const LIMITS = {
  /** A form may ask at every keystroke. */
  handle: defineLimit({ name: "handle-checks", limit: 120, windowMs: 60_000 }),
  /** Numbers are few enough to be tried in turn. */
  phone: defineLimit({ name: "phone-checks", limit: 60, windowMs: 3_600_000, burst: 20 }),
};

export type LimitChecks = (
  kind: keyof typeof LIMITS,
  req: IncomingMessage,
  res: ServerResponse,
) => Promise<void>;

/** Returns the way to charge a check to its address, which rejects with 429. An operator is not charged. */
export const limitChecks =
  (limiter: Limiter, identity: Identity, forwarding: Forwarding): LimitChecks =>
  async (kind, req, res) => {
    const caller = credentialOf(req) ? await identity.authenticate(req).catch(() => undefined) : undefined;
    if (caller?.operator) return;
    const decision = await limiter.decide([
      { limit: LIMITS[kind], client: subscriberOf(forwarding.clientAddress(req)) },
    ]);
    res.setHeaders(new Map(Object.entries(rateLimitHeaders(decision))));
    if (!decision.granted) throw tooManyRequests(decision);
  };
