// Which headers cross the gateway.
import type { IncomingHttpHeaders, ServerResponse } from "node:http";

/** These describe one connection, not the message (RFC 9110, 7.6.1). Node has already answered `Expect`. */
const HOP_BY_HOP = new Set([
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
]);
/** A server behind the gateway believes these, so none may come from a client. CGI and WSGI read _ as -. */
const VOUCHED = /^(?:forwarded|x[-_]forwarded[-_](?:for|host|user)|x[-_]real[-_]ip)$/;

function endToEnd(headers: IncomingHttpHeaders, alsoDropped?: RegExp): IncomingHttpHeaders {
  const { connection = "keep-alive" } = headers;
  const named =
    connection === "keep-alive"
      ? []
      : String(connection)
          .toLowerCase()
          .split(/\s*,\s*/);
  const kept: IncomingHttpHeaders = {};
  for (const name in headers)
    if (!HOP_BY_HOP.has(name) && !named.includes(name) && !alsoDropped?.test(name))
      kept[name] = headers[name];
  return kept;
}

export const inbound = (headers: IncomingHttpHeaders) => endToEnd(headers, VOUCHED);

/** `added` are lists, so they join any that the service sent. */
export function outbound(headers: IncomingHttpHeaders, added: Record<string, string>): IncomingHttpHeaders {
  const kept = endToEnd(headers);
  for (const name in added) kept[name] = kept[name] ? `${kept[name]}, ${added[name]}` : added[name];
  return kept;
}

/** For an answer that the gateway makes itself. */
export const withHeaders = (res: ServerResponse, added: Record<string, string>) =>
  res.headersSent ? res : res.setHeaders(new Map(Object.entries(added)));
