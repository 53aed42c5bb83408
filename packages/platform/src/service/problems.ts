// Turns any error into a problem document. Only a Problem's own words reach the caller.
import { type ServerResponse, STATUS_CODES } from "node:http";
import { Problem, unavailable } from "../api/index.ts";
import { isOutage } from "../db/index.ts";
import type { Log } from "../flow/index.ts";

export function asProblem(err: unknown, log: Log): Problem {
  if (err instanceof Problem) return err;
  // The workers that poll the database log an outage once, so each request need not.
  if (isOutage(err))
    return unavailable("The database cannot be reached. A write may or may not have been stored.");
  if (err instanceof URIError) return new Problem(400, "The path holds a malformed escape.");
  log.error({ err }, "A request failed");
  return new Problem(500, "Something went wrong on our side.");
}

export function sendProblem(res: ServerResponse, error: unknown, log: Log): void {
  const { status, message, errors, retryAfterSeconds } = asProblem(error, log);
  if (res.headersSent) return void res.destroy();
  const body = JSON.stringify({ title: STATUS_CODES[status], status, detail: message, errors });
  res.writeHead(status, {
    "content-type": "application/problem+json",
    "content-length": Buffer.byteLength(body),
    "cache-control": "no-store",
    ...(retryAfterSeconds && { "retry-after": String(retryAfterSeconds) }),
    ...(status === 401 && { "www-authenticate": "Bearer" }),
  });
  res.end(body);
}
