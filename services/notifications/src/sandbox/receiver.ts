// What the sandboxes' servers have in common: each listens on a free port of loopback, until the instance stops.
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { Server } from "node:net";
import { buffer } from "node:stream/consumers";
import type { Defer } from "@casebook/platform/flow";
import type { Failure } from "./mailbox.ts";

const MAX_BYTES = 65_536;

export interface Reply {
  status: number;
  body?: object;
  retryAfterSeconds?: Failure["retryAfterSeconds"];
}

export async function portOf(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Number(Object(server.address()).port);
}

export function httpReceiver(
  answer: (req: IncomingMessage, body: Buffer) => Promise<Reply>,
  defer: Defer,
): Promise<number> {
  async function reply(req: IncomingMessage): Promise<Reply> {
    if (req.method !== "POST") return { status: 405 };
    if (!(Number(req.headers["content-length"]) <= MAX_BYTES)) return { status: 413 };
    return answer(req, await buffer(req));
  }
  const server = createServer({ keepAliveTimeout: 65_000 }, async (req, res) => {
    const { status, body = {}, retryAfterSeconds } = await reply(req).catch((): Reply => ({ status: 500 }));
    res.writeHead(status, {
      "content-type": "application/json",
      ...(retryAfterSeconds && { "retry-after": String(retryAfterSeconds) }),
    });
    res.end(JSON.stringify(body));
  });
  defer(() => server.close());
  return portOf(server);
}
