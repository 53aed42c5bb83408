// The hot path: a short URL in, a redirect out. On a local cache hit it runs from start to finish without
// waiting for anything, and without Express.
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { Problem } from "@casebook/platform/api";
import type { Read } from "@casebook/platform/cache";
import type { Log } from "@casebook/platform/flow";
import { sendProblem, type Timings } from "@casebook/platform/service";
import { CODE_PATTERN, SHORT_PREFIX } from "./api.ts";
import type { Clicks } from "./clicks.ts";
import type { Target, Targets } from "./targets.ts";
import { detached } from "./visit.ts";

/** A query, such as sites add for tracking, is ignored. */
const PATH = new RegExp(`^(?:${SHORT_PREFIX})?/(${CODE_PATTERN})/?(\\?|$)`);
/** A browser remembers a 301 for ever unless told otherwise, which would put the link beyond editing. */
const REMEMBER_SECONDS = 86_400;

const UNKNOWN = new Problem(404, "There is no such link.");
const DELETED = new Problem(410, "This link was deleted.");
const EXPIRED = new Problem(410, "This link has expired.");
const NOT_A_READ = new Problem(405, "A short URL answers only GET and HEAD.");

export function redirector(targets: Targets, clicks: Clicks, timings: Timings, log: Log): RequestListener {
  const time = timings.timer("GET", "/:code");

  function answer(
    req: IncomingMessage,
    res: ServerResponse,
    code: string,
    { value, tier, stale }: Read<Target>,
  ) {
    const served = stale ? `cache;desc=${tier}, stale` : `cache;desc=${tier}`;
    const now = Date.now();
    const msLeft = (value?.expiresAtMs ?? Number.POSITIVE_INFINITY) - now;
    if (!value?.url || msLeft <= 0) {
      const problem = value ? (value.url ? EXPIRED : DELETED) : UNKNOWN;
      return sendProblem(res.setHeader("server-timing", served), problem, log);
    }
    const caching = value.permanent
      ? `max-age=${Math.min(REMEMBER_SECONDS, Math.floor(msLeft / 1000))}`
      : "no-store";
    res.writeHead(value.permanent ? 301 : 302, {
      location: value.url,
      "cache-control": caching,
      "server-timing": served,
      "content-length": "0",
    });
    res.end();
    clicks.record(code, req, now);
  }

  /** Returns a promise only if it has to wait. */
  function follow(req: IncomingMessage, res: ServerResponse) {
    if (req.method !== "GET" && req.method !== "HEAD")
      return sendProblem(res.setHeader("allow", "GET, HEAD"), NOT_A_READ, log);
    const [, matched, query] = PATH.exec(req.url ?? "") ?? [];
    if (!matched) return sendProblem(res, UNKNOWN, log);
    const code = query ? detached(matched) : matched;
    const fail = (error: unknown) => sendProblem(res, error, log);
    try {
      const read = targets.get(code);
      if (read instanceof Promise) return read.then((read) => answer(req, res, code, read)).catch(fail);
      answer(req, res, code, read);
    } catch (error) {
      fail(error);
    }
  }

  return (req, res) => {
    const began = performance.now();
    const waiting = follow(req, res);
    if (waiting) void waiting.then(() => time(res.statusCode, began));
    else time(res.statusCode, began);
  };
}
