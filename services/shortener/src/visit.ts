// What a click keeps of its request: the site it came from, and a few bits towards counting visitors.
// The address and the browser are hashed and cut down here, and go no further.
import type { IncomingMessage } from "node:http";
import { hash32 } from "@casebook/hashing";
import { RETRY_HEADER } from "@casebook/platform/service";
import { HyperLogLog } from "@casebook/sketches";

/** Programs that fetch a link because it was pasted or published. curl and the like are someone clicking. */
const ROBOTS =
  /(?<!cu)bot\b|crawler|spider|preview|facebookexternalhit|^whatsapp|slack-imgproxy|embedly|iframely|mastodon\/|cardyb|vkshare/i;
const HOST = /^[a-z][\w+.-]{0,31}:\/\/([\w.-]{1,253})(?:[:/?#]|$)/i;

/** A substring keeps all of its parent in memory, and a request line can be 16 KB. This copy does not. */
export const detached = (text: string) => Buffer.from(text, "latin1").toString("latin1");

/** Browsers and referrers repeat, and looking one up costs a tenth of working it out. */
function remembered<Result extends {}>(workOut: (header: string) => Result) {
  const results = new Map<string, Result>();
  return (header = "") => {
    let result = results.get(header);
    if (result === undefined) {
      result = workOut(header);
      if (results.size >= 4096) results.clear();
      if (header.length <= 512) results.set(header, result);
    }
    return result;
  };
}

const browserOf = remembered((agent) => ({ isRobot: ROBOTS.test(agent), hash: hash32(agent) }));
const hostOf = remembered((referrer) => detached(HOST.exec(referrer)?.[1]?.toLowerCase() ?? ""));

export interface Visit {
  visitor: number;
  referrer: string;
}

/** Returns undefined for a request that is not a click. */
export function visitOf(
  { method, headers }: IncomingMessage,
  address: string,
  seed: number,
): Visit | undefined {
  const browser = browserOf(headers["user-agent"]);
  if (method === "HEAD" || browser.isRobot || RETRY_HEADER in headers) return undefined;
  return {
    visitor: HyperLogLog.mark(hash32(address, browser.hash ^ seed)),
    referrer: hostOf(headers.referer),
  };
}
