// Where the links in a message lead. Mail scanners follow every link, so only a POST unsubscribes (RFC 8058).
import type { ServerResponse } from "node:http";
import { Problem } from "@casebook/platform/api";
import { handle } from "@casebook/platform/service";
import { api } from "./api.ts";
import type { Links } from "./links.ts";
import type { Messages } from "./messages.ts";
import type { Preferences } from "./preferences.ts";

const PIXEL = Buffer.from("R0lGODlhAQABAIAAAAAAAAAAACH5BAEAAAAALAAAAAABAAEAAAICRAEAOw==", "base64");
const PRIVATE = { "cache-control": "no-store", "referrer-policy": "no-referrer" };

function sendPage(res: ServerResponse, html: string): void {
  res.writeHead(200, {
    ...PRIVATE,
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": "default-src 'none'; form-action 'self'; frame-ancestors 'none'",
  });
  res.end(`<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<title>Unsubscribe</title><main>${html}</main></html>`);
}

export function linkRoutes(links: Links, messages: Messages, preferences: Preferences) {
  /** A channel and a kind hold only letters, digits and dashes, and so are safe in a page. */
  function optOutIn(token: string) {
    const [userId = "", channel, kind] = links.read("unsubscribe", token).split(".");
    return { userId, ...api.setPreference.params.parse({ channel, kind }) };
  }

  return [
    handle(api.opened, async ({ query, res }) => {
      await messages.track(links.read("opened", query.token), "opened");
      res.writeHead(200, { ...PRIVATE, "content-type": "image/gif" }).end(PIXEL);
    }),

    handle(api.clicked, async ({ query, res }) => {
      const location = await messages.track(links.read("clicked", query.token), "clicked");
      if (!location) throw new Problem(410, "This message has expired.");
      res.writeHead(302, { ...PRIVATE, location }).end();
    }),

    handle(api.askToUnsubscribe, async ({ query, res }) => {
      const { channel, kind } = optOutIn(query.token);
      sendPage(
        res,
        `<h1>Stop ${kind} notifications by ${channel}?</h1><form method="post"><button>Unsubscribe</button></form>`,
      );
    }),

    handle(api.unsubscribe, async ({ query, res }) => {
      const { userId, channel, kind } = optOutIn(query.token);
      await preferences.set(userId, { channel, kind }, false);
      sendPage(res, `<h1>Unsubscribed</h1><p>You will get no more ${kind} notifications by ${channel}.</p>`);
    }),
  ];
}
