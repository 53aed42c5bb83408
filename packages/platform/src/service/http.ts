// HTTP servers that are fast with Express, and that finish what they have begun before they close.
import { once } from "node:events";
import { createServer, IncomingMessage, type RequestListener, type Server, ServerResponse } from "node:http";
import type { Express } from "express";
import { Fixable } from "../flow/index.ts";
import { normalizeUrl } from "../identity/index.ts";
import type { Tracing } from "../tracing/index.ts";

const DRAIN_TIMEOUT_MS = 8000;
/** How many waiting connections are let in before the requests of those already in get their turn. */
const ACCEPTS_IN_A_ROW = 100;

let hasJustAccepted = false;

/** Returns whether it has taken the request, which it may still give to `app` later. It must not throw. */
export type Intercept = (req: IncomingMessage, res: ServerResponse, app: RequestListener) => boolean;

/**
 * Express swaps the prototype of every request and response for its own, which defeats V8's optimizations
 * and costs most of its throughput. Objects that are born with those prototypes need no swap.
 */
export function serverFor(app: Express, intercept?: Intercept, tracing?: Tracing): Server {
  class Request extends IncomingMessage {
    declare offersUpgrade: boolean;
    // Node takes any offer of an upgrade away from the app. That of HTTP/2, which curl and Java make, should
    // get an ordinary answer.
    get upgrade() {
      return this.offersUpgrade && this.headers.upgrade?.toLowerCase() === "websocket";
    }
    set upgrade(offered) {
      this.offersUpgrade = offered;
    }
  }
  class Response<R extends IncomingMessage> extends ServerResponse<R> {}
  Object.setPrototypeOf(Request.prototype, app.request);
  Object.setPrototypeOf(Response.prototype, app.response);
  Object.assign(app, { request: Request.prototype, response: Response.prototype });
  const listener: RequestListener = (req, res) => {
    req.url = normalizeUrl(req.url);
    if (!intercept?.(req, res, app)) app(req, res);
  };
  return createServer(
    { IncomingMessage: Request, ServerResponse: Response },
    inTurns(tracing?.requests(listener) ?? listener),
  );
}

/** Returns the port, which the system picks if given 0. */
export async function listen(server: Server, host: string, port: number): Promise<number> {
  // Longer than a client keeps an idle connection, so that the server never closes one as it is being reused.
  server.keepAliveTimeout = 65_000;
  // Node would cut off any upload after five minutes. What ends one here is silence.
  server.requestTimeout = 6 * 3_600_000;
  server.timeout = 120_000;
  server.on("connection", () => (hasJustAccepted = true));
  await once(server.listen({ host, port, backlog: 4096 }), "listening").catch((error) => {
    throw new Fixable(`Port ${port} cannot be used (${error.code}): stop the program that holds it.`);
  });
  const address = server.address();
  return typeof address === "object" && address ? address.port : port;
}

/** From now on each response closes its connection, so that busy clients move on too. */
export function stopKeepingAlive(server: Server): void {
  server.prependListener("request", (_req, res) => {
    res.shouldKeepAlive = false;
  });
}

export async function drain(server: Server): Promise<void> {
  const closeIdle = setInterval(() => server.closeIdleConnections(), 20);
  const impatience = setTimeout(() => server.closeAllConnections(), DRAIN_TIMEOUT_MS);
  await new Promise((resolve) => server.close(resolve));
  clearInterval(closeIdle);
  clearTimeout(impatience);
}

/**
 * Handles all the requests of one turn of the event loop together, after reading them: the processor's caches
 * stay warm, and a client on the same machine is woken once for many answers. Under load that is worth about
 * a quarter more requests. Idle, it adds no wait.
 *
 * Node accepts one connection in each turn, so when turns are long, new clients wait for seconds while the others are
 * served. Requests therefore stand back, for a few empty turns, as long as connections keep coming.
 */
export function inTurns(listener: RequestListener): RequestListener {
  let arrived: ServerResponse[] = [];
  function handleAll(accepts = 0) {
    const standsBack = hasJustAccepted && accepts < ACCEPTS_IN_A_ROW;
    hasJustAccepted = false;
    if (standsBack) return void setImmediate(handleAll, accepts + 1);
    const responses = arrived;
    arrived = [];
    for (const res of responses) if (!res.req.socket.destroyed) listener(res.req, res);
  }
  return (_req, res) => {
    if (arrived.push(res) === 1) setImmediate(handleAll);
  };
}
