// Which headers cross the gateway.
import type { IncomingHttpHeaders } from "node:http";

/** These describe one connection, not the message (RFC 9110, 7.6.1). Node has already answered `Expect`. */
const HOP_BY_HOP = [
  "connection",
  "keep-alive",
  "proxy-connection",
  "proxy-authenticate",
  "proxy-authorization",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
  "expect",
];
/** A server behind the gateway believes these, so none may come from a client. */
const VOUCHED = ["forwarded", "x-real-ip", "x-forwarded-host", "x-forwarded-user"];

const NOT_IN = new Set([...HOP_BY_HOP, ...VOUCHED]);
const NOT_OUT = new Set(HOP_BY_HOP);

function without(dropped: Set<string>, headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const { connection = "keep-alive" } = headers;
  const named =
    connection === "keep-alive"
      ? []
      : String(connection)
          .toLowerCase()
          .split(/\s*,\s*/);
  const kept: IncomingHttpHeaders = {};
  for (const name in headers) if (!dropped.has(name) && !named.includes(name)) kept[name] = headers[name];
  return kept;
}

export const inbound = (headers: IncomingHttpHeaders) => without(NOT_IN, headers);

/** `added` are lists, so they join any that the service sent. */
export function outbound(headers: IncomingHttpHeaders, added: Record<string, string>): IncomingHttpHeaders {
  const kept = without(NOT_OUT, headers);
  for (const name in added) kept[name] = kept[name] ? `${kept[name]}, ${added[name]}` : added[name];
  return kept;
}
