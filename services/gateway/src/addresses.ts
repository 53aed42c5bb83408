// Where a request comes from. That is the socket's address, unless it is a trusted proxy's: then `X-Forwarded-For`
// is read from the right, as far as trusted proxies wrote it. What a client puts there itself is never reached.
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import proxyAddr from "proxy-addr";
import { z } from "zod";

export type Networks = (address: string, hop: number) => boolean;

/** Addresses, ranges such as 10.0.0.0/8, or the names loopback, linklocal and uniquelocal. */
export const networks = z.array(z.string(), "must be a list").transform((list, context): Networks => {
  try {
    return proxyAddr.compile(list);
  } catch {
    context.addIssue("must list addresses or ranges, such as 10.0.0.0/8");
    return z.NEVER;
  }
});

export function addressOf(req: IncomingMessage, trusted: Networks | undefined): string {
  const own = req.socket.remoteAddress ?? "";
  const forwarded = trusted ? proxyAddr(req, trusted) : own;
  return forwarded === own || isIP(forwarded) ? forwarded : own;
}
