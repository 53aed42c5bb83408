// Streams a request to an instance and the response back, each no faster than its reader takes it.
// A request goes to a second instance only if that cannot make it happen twice.
import { AssertionError } from "node:assert";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { Readable } from "node:stream";
import { Problem, unavailable } from "@casebook/platform/api";
import { churn, type Log } from "@casebook/platform/flow";
import { type Forwarding, RETRY_HEADER, sendProblem } from "@casebook/platform/service";
import { type Dispatcher, errors } from "undici";
import type { Balancer } from "./balancer.ts";
import type { Connections } from "./connections.ts";
import type { Admitted } from "./door.ts";
import { inbound, outbound, withHeaders } from "./headers.ts";
import { tunnel } from "./tunnel.ts";

const MAX_IN_FLIGHT = 20_000;
const MAX_SOCKETS = 50_000;

/** undici destroys the body of a request that fails. This one reads nothing until it is sent, so `req` stays whole. */
const bodyOf = (req: IncomingMessage) => Readable.from(chunksOf(req), { objectMode: false });

async function* chunksOf(req: IncomingMessage) {
  for await (const chunk of req.iterator({ destroyOnReturn: false })) {
    churn(chunk);
    yield chunk;
  }
}

/** A Host with a bracket left open fails an assertion in undici. */
const isMalformed = (error: Error) =>
  error instanceof errors.InvalidArgumentError || error instanceof AssertionError;

const hangUpsBySocket = new WeakMap<Socket, Set<() => void>>();

/** What to call when a client leaves. A pipelined response that is still waiting its turn is never told. */
function hangUpsOf(client: Socket): Set<() => void> {
  const known = hangUpsBySocket.get(client);
  if (known) return known;
  const hangUps = new Set<() => void>();
  hangUpsBySocket.set(client, hangUps);
  client.once("close", () => {
    for (const hangUp of hangUps) hangUp();
  });
  return hangUps;
}

export class ReverseProxy {
  readonly #connections: Connections;
  readonly #balancer: Balancer;
  readonly #forwarding: Forwarding;
  readonly #log: Log;
  #inFlight = 0;
  #sockets = 0;

  constructor(balancer: Balancer, connections: Connections, forwarding: Forwarding, log: Log) {
    this.#connections = connections;
    this.#balancer = balancer;
    this.#forwarding = forwarding;
    this.#log = log;
  }

  forward(
    service: string,
    req: IncomingMessage,
    res: ServerResponse,
    admitted: Admitted,
    upgrade?: "websocket",
  ): void {
    if (this.#inFlight >= MAX_IN_FLIGHT || (upgrade && this.#sockets >= MAX_SOCKETS))
      throw unavailable("The gateway is overloaded.");

    const { method = "GET", url: path = "/" } = req;
    // undici takes any answer to it for a tunnel, and the requests sent down that would pass no door.
    if (method === "CONNECT") throw new Problem(501, "The gateway opens no tunnels.");
    const headers = Object.assign(inbound(req.headers), this.#forwarding.headersFor(admitted.address));
    if (admitted.caller) headers["x-forwarded-user"] = admitted.caller.userId;
    // A user's sockets meet on one instance, which can then pass messages between them without a hop.
    const affinity = upgrade && admitted.caller?.userId;
    const hasBody =
      !upgrade && ("transfer-encoding" in req.headers || Number(req.headers["content-length"]) > 0);
    const isRepeatable = !hasBody && (method === "GET" || method === "HEAD");
    const client = req.socket;
    const tried: string[] = [];
    let body: Readable | undefined;
    let length = Number.NaN;
    let upstream: Dispatcher.DispatchController | undefined;

    const hangUp = () => upstream?.abort(new errors.RequestAbortedError());
    const hangUps = hangUpsOf(client).add(hangUp);
    this.#inFlight++;

    const release = () => {
      this.#inFlight--;
      hangUps.delete(hangUp);
    };
    const finish = (problem?: Problem) => {
      release();
      if (problem) sendProblem(withHeaders(res, admitted.headers), problem, this.#log);
      else if (!res.writableEnded) res.end();
      // The service may have answered early. The rest of the body is in the way of the client's next request.
      if (body && !body.closed) body.once("close", () => req.resume()).destroy();
      else if (body) req.resume();
    };

    const attempt = () => {
      const next = this.#next(service, tried, affinity, RETRY_HEADER in headers);
      if (next instanceof Problem) return finish(next);
      const { origin, pool } = next;
      upstream = undefined;
      body = hasBody ? bodyOf(req) : undefined;
      // A certificate is checked against Host, so for TLS that must be the server's name and not the client's choice.
      const sent = origin.startsWith("https:") ? { ...headers, host: undefined } : headers;
      pool.dispatch(
        { origin, path, method, headers: sent, body, upgrade },
        {
          onRequestStart(controller) {
            upstream = controller;
            if (client.destroyed) hangUp();
          },
          onRequestUpgrade: (_controller, _status, responseHeaders, socket) => {
            release();
            this.#sockets++;
            socket.once("close", () => this.#sockets--);
            this.#connections.keep(origin, socket);
            tunnel(res, outbound(responseHeaders, admitted.headers), socket);
          },
          onResponseStart(_controller, status, responseHeaders) {
            if (status < 200) return;
            res.writeHead(status, outbound(responseHeaders, admitted.headers));
            length = Number(responseHeaders["content-length"]);
            // Node holds headers until the body begins, and a stream may be long in beginning.
            // `flushHeaders` would send them as UTF-8, and so change their bytes.
            if (Number.isNaN(length)) res.write("", "latin1");
          },
          onResponseData(controller, chunk) {
            // A small body that came whole leaves with its headers in one plain write, which is most responses.
            if (chunk.length === length && length < 4096)
              return void res.end(chunk.toString("latin1"), "latin1");
            churn(chunk);
            if (res.write(chunk) || controller.paused) return;
            controller.pause();
            res.once("drain", () => controller.resume());
          },
          onResponseEnd: () => finish(),
          onResponseError: (_controller, error) => {
            if (client.destroyed) return finish();
            if (!upstream && isMalformed(error)) return finish(new Problem(400, "The request is malformed."));
            if (error instanceof errors.HeadersTimeoutError)
              return finish(new Problem(504, `${service} did not answer in time.`));
            this.#balancer.avoid(origin);
            if (upstream) headers[RETRY_HEADER] = "1";
            if (!upstream || (isRepeatable && !res.headersSent)) return attempt();
            finish(unavailable(`${service} stopped answering. A write may or may not have been stored.`));
          },
        },
      );
    };
    attempt();
  }

  /** An instance that has not been `tried`, and has room. */
  #next(service: string, tried: string[], affinity: string | undefined, isRetry: boolean) {
    for (let isOverloaded = false; ; isOverloaded = true) {
      const origin = this.#balancer.pick(service, tried, affinity);
      if (!origin)
        return unavailable(
          isOverloaded ? `${service} is overloaded.` : `No instance of ${service} is ready.`,
        );
      tried.push(origin);
      const pool = this.#connections.to(origin, isRetry);
      if (pool) return { origin, pool };
    }
  }
}
