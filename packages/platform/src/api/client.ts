// The typed client: `call(api.createLink, { body })`. A refusal is thrown as the Problem that was sent.
import { z } from "zod";
import { Problem, problemDocument } from "./problem.ts";
import type { Route } from "./route.ts";

const TIMEOUT_MS = 30_000;

export interface Input<R extends Route> {
  params?: z.input<R["params"]>;
  query?: z.input<R["query"]>;
  body?: z.input<R["body"]>;
  idempotencyKey?: string;
}

export type Client = <R extends Route>(route: R, input?: Input<R>) => Promise<z.output<R["response"]>>;

export async function problemOf(response: Response): Promise<Problem> {
  const problem = problemDocument.safeParse(await response.json().catch(() => undefined)).data;
  return new Problem(response.status, problem?.detail ?? response.statusText, {
    errors: problem?.errors,
    retryAfterSeconds: Number(response.headers.get("retry-after")) || undefined,
  });
}

export function urlOf<R extends Route>(origin: string, route: R, { params, query }: Input<R>): URL {
  const path = route.path.replace(/:(\w+)/g, (_, name) => encodeURIComponent(Object(params)[name]));
  const url = new URL(path, origin);
  for (const [name, value] of Object.entries(query ?? {})) {
    if (value !== undefined && value !== null) url.searchParams.set(name, String(value));
  }
  return url;
}

/** `send` is for a caller that wants to see each request and its response. */
export function connect(
  origin: string,
  token?: string,
  send: (url: URL, init: RequestInit) => Promise<Response> = (url, init) => fetch(url, init),
): Client {
  return async <R extends Route>(route: R, { params, query, body, idempotencyKey }: Input<R> = {}) => {
    const response = await send(urlOf(origin, route, { params, query }), {
      method: route.method.toUpperCase(),
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(idempotencyKey && { "idempotency-key": idempotencyKey }),
        ...(body !== undefined && { "content-type": "application/json" }),
      },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) throw await problemOf(response);
    return z.parse<R["response"]>(
      route.response,
      response.status === 204 ? undefined : await response.json(),
    );
  };
}
