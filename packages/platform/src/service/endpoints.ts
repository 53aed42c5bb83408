// Serves a declared route: checks who is calling, parses the input, runs the handler and sends its result.
// A handler sees only input that fits the route's schemas.
import { createHash } from "node:crypto";
import express, { type Request, type Response } from "express";
import type { z } from "zod";
import { invalid, Problem, type Route } from "../api/index.ts";
import { absent } from "../api/route.ts";
import type { Idempotency } from "../db/index.ts";
import { type Caller, type Identity, offersKey } from "../identity/index.ts";
import type { Tracing } from "../tracing/index.ts";

const MAX_BODY_KB = 64;

interface Call<R extends Route> {
  caller: R["access"] extends "public" ? undefined : Caller;
  params: z.output<R["params"]>;
  query: z.output<R["query"]>;
  body: z.output<R["body"]>;
  idempotency: Idempotency | undefined;
  /** For the events that the request causes. */
  trace: string | undefined;
  req: Request;
  /** For a header or another status. The body is the handler's result. */
  res: Response;
}

export interface Endpoint {
  route: Route;
  // A method, so that a handler for one route counts as a handler of routes.
  run(call: Omit<Call<Route>, "caller"> & { caller: Caller | undefined }): Promise<unknown>;
}

/** A handler may answer with a Buffer of JSON that it has written itself. */
export function handle<R extends Route>(
  route: R,
  run: (call: Call<R>) => Promise<z.input<R["response"]> | Buffer>,
): Endpoint {
  return { route, run };
}

export function serve({ route, run }: Endpoint, identity: Identity, tracing?: Tracing) {
  const readJson = jsonReader(route.maxBodyKb ?? MAX_BODY_KB);
  return async (req: Request, res: Response) => {
    const began = performance.now();
    // A key's rules hold on public routes too.
    const caller = route.access !== "public" || offersKey(req) ? await identity.authenticate(req) : undefined;
    if (route.access === "operator" && !caller?.operator)
      throw new Problem(403, "Only an operator may do this.");

    const params = route.params === absent ? undefined : parse(route.params, req.params);
    const query = route.query === absent ? undefined : parse(route.query, req.query);
    const body = route.body === absent ? undefined : parse(route.body, await readJson(req, res));
    const idempotency = route.idempotent && caller ? idempotencyOf(req, route, caller) : undefined;

    res.statusCode = route.status ?? 200;
    const result = await run({ caller, params, query, body, idempotency, trace: tracing?.of(req), req, res });
    if (route.bytes === "out") return;

    const own = res.getHeader("server-timing");
    const timing = `${own ? `${own}, ` : ""}app;dur=${(performance.now() - began).toFixed(1)}`;
    if (route.response === absent) return void res.writeHead(204, { "server-timing": timing }).end();
    const json = Buffer.isBuffer(result) ? result : JSON.stringify(result);
    res.writeHead(res.statusCode, {
      "content-type": "application/json",
      "content-length": Buffer.byteLength(json),
      "cache-control": "no-store",
      "server-timing": timing,
    });
    res.end(json);
  };
}

function jsonReader(maxKb: number) {
  const tooLarge = new Problem(413, `The body is over the limit of ${maxKb} KB.`);
  const parser = express.json({ limit: maxKb * 1024 });
  return (req: Request, res: Response) =>
    new Promise<unknown>((resolve, reject) => {
      // The parser would wait for all of an oversized body before it said so.
      if (Number(req.headers["content-length"]) > maxKb * 1024) return reject(tooLarge);
      parser(req, res, (error) => {
        if (error?.status === 413) reject(tooLarge);
        else if (error)
          reject(new Problem(error.status ?? 400, `The body cannot be read as JSON: ${error.message}`));
        else if (req.body === undefined)
          reject(new Problem(415, "Send a body with Content-Type: application/json."));
        else resolve(req.body);
      });
    });
}

const wording: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "invalid_type")
    return issue.input === undefined ? "is required" : `must be of type ${issue.expected}`;
  if (issue.code === "invalid_value") return `must be one of ${issue.values.join(", ")}`;
};

/** Throws a 400 that names each field at fault. */
export function parse<Output>(schema: z.ZodType<Output>, input: unknown): Output {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  // Parsed again for the wording, because passing any option takes zod off its fast path.
  const errors = (schema.safeParse(input, { error: wording }).error ?? result.error).issues
    .flatMap((issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((field) => ({ field, detail: "is not a known field" }))
        : { field: issue.path.join(".") || "body", detail: issue.message },
    )
    .slice(0, 10);
  throw new Problem(400, `${errors.map(({ field, detail }) => `${field} ${detail}`).join("; ")}.`, {
    errors,
  });
}

function idempotencyOf(req: Request, route: Route, caller: Caller): Idempotency | undefined {
  const key = req.get("idempotency-key");
  if (key === undefined) return undefined;
  if (!/^[ -~]{1,255}$/.test(key))
    throw invalid("Idempotency-Key", "must be 1 to 255 printable ASCII characters");
  // The parsed form, so that the order of fields and the spacing make no difference.
  const request = JSON.stringify([req.params, route.body.parse(req.body)]);
  return {
    key: `${caller.userId} ${route.method} ${route.path} ${key}`,
    bodyHash: createHash("sha256").update(request).digest("base64"),
  };
}
