// The server, as the sync client calls it. Every call may be made twice, since a commit that had arrived is stale
// the second time, so all are retried through a brief outage. It uses node:http, which sends a buffer without
// copying it and counts the bytes on the wire; fetch does neither.
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import { json, text } from "node:stream/consumers";
import { type Client, type Input, Problem, problemOf, type Route, urlOf } from "@casebook/platform/api";
import { Fixable } from "@casebook/platform/flow";
import retry from "p-retry";
import { z } from "zod";

const SILENCE_MS = 60_000;

/** The server cannot be reached, or cannot serve just now. */
export class Outage extends Fixable {}

export interface Server {
  url: string;
  token: string;
  /** For each call. They take some 8 s by default. */
  retries?: number;
}

export class Remote {
  readonly #server: Server;
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #sockets = new Set<Socket>();
  readonly #ofClosedSockets = { sent: 0, received: 0 };

  constructor(server: Server) {
    this.#server = server;
    this.#transport = server.url.startsWith("https:") ? https : http;
    this.#agent = new this.#transport.Agent({ keepAlive: true, timeout: SILENCE_MS });
  }

  /** Bytes so far, with HTTP's own. */
  get traffic() {
    let { sent, received } = this.#ofClosedSockets;
    for (const socket of this.#sockets) {
      sent += socket.bytesWritten;
      received += socket.bytesRead;
    }
    return { sent, received };
  }

  readonly call: Client = (route, input = {}) => this.ask(route, input);

  ask<R extends Route>(route: R, input: Input<R>, signal?: AbortSignal): Promise<z.output<R["response"]>> {
    return this.exchange(route, { ...input, signal }, async (response) =>
      z.parse<R["response"]>(route.response, await (response.statusCode === 204 ? text : json)(response)),
    );
  }

  /** `read` is part of what is retried, and must take the response to its end. */
  exchange<R extends Route, Result>(
    route: R,
    { bytes, signal, ...input }: Input<R> & { bytes?: Uint8Array; signal?: AbortSignal },
    read: (response: IncomingMessage) => Promise<Result>,
  ): Promise<Result> {
    const { url, token, retries = 5 } = this.#server;
    const body = bytes ?? JSON.stringify(input.body);
    const headers = {
      authorization: `Bearer ${token}`,
      ...(body && { "content-type": bytes ? "application/octet-stream" : "application/json" }),
    };
    const attempt = async () => {
      const options = { method: route.method, headers, agent: this.#agent, signal };
      const request = this.#transport.request(urlOf(url, route, input), options);
      let broke: Error | undefined;
      request.on("socket", (socket) => this.#count(socket)).on("error", (error) => (broke = error));
      request.on("timeout", () => request.destroy(new Error("it is silent"))).end(body);
      try {
        const [response]: IncomingMessage[] = await once(request, "response");
        const status = response?.on("error", (error) => (broke = error)).statusCode ?? 0;
        if (response && status < 300) return await read(response);
        throw await refusalOf(status, response && (await text(response)));
      } catch (cause) {
        request.destroy();
        if (!broke || cause !== broke) throw cause;
        throw new Outage(`The server at ${url} cannot be reached (${broke.message}).`, { cause });
      }
    };
    return retry(attempt, {
      retries,
      minTimeout: 250,
      signal,
      shouldRetry: ({ error }) => error instanceof Outage,
    });
  }

  close(): void {
    this.#agent.destroy();
  }

  #count(socket: Socket): void {
    if (this.#sockets.has(socket)) return;
    this.#sockets.add(socket);
    socket.once("close", () => {
      this.#sockets.delete(socket);
      this.#ofClosedSockets.sent += socket.bytesWritten;
      this.#ofClosedSockets.received += socket.bytesRead;
    });
  }
}

async function refusalOf(status: number, body = ""): Promise<Error> {
  const problem = await problemOf(
    new Response(body || null, { status, statusText: `The server said ${status}.` }),
  );
  return [429, 502, 503, 504].includes(status) ? new Outage(problem.message, { cause: problem }) : problem;
}

export const isRefusal = (error: unknown, ...statuses: number[]): error is Problem =>
  error instanceof Problem && statuses.includes(error.status);
