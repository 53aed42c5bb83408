// What every request goes through, in order: who is calling, may they, is it within their limits, and where to.
// A request that is refused at any step reaches no service.
import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Problem, unavailable } from "@casebook/platform/api";
import type { Log } from "@casebook/platform/flow";
import { credentialOf, type Identity } from "@casebook/platform/identity";
import { type Limiter, rateLimitHeaders, tooManyRequests } from "@casebook/platform/limits";
import { sendProblem } from "@casebook/platform/service";
import { addressOf, type Networks } from "./addresses.ts";
import { withHeaders } from "./headers.ts";
import type { Rules, Visitor } from "./rules.ts";

const MAX_QUEUED = 10_000;

/** A request that has been let in. `headers` are for its response. */
export interface Admitted extends Visitor {
  headers: Record<string, string>;
}

interface Parts {
  identity: Identity;
  rules: Rules;
  limiter: Limiter;
  trusted: Networks | undefined;
  /** Told of every request, whatever becomes of it. */
  witness(req: IncomingMessage, res: ServerResponse, visitor: Visitor): void;
  log: Log;
}

export class Door {
  readonly #parts: Parts;
  #queued = 0;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Calls `pass` if the request may go on, and otherwise answers it. Never rejects. */
  async enter(req: IncomingMessage, res: ServerResponse, pass: (admitted: Admitted) => void): Promise<void> {
    const { identity, rules, limiter, trusted, witness, log } = this.#parts;
    const { method, url = "/" } = req;
    const visitor: Admitted = { address: addressOf(req, trusted), caller: undefined, headers: {} };
    try {
      let refusal: unknown;
      if (url.startsWith("/api/") && credentialOf(req)) {
        try {
          visitor.caller = await identity.authenticate(req);
        } catch (error) {
          if (!isLeftToTheService(error, url)) refusal = error;
        }
      }
      witness(req, res, visitor);

      // A bad token is charged to its address, so that guessing is limited too.
      const checks = rules.checksFor(method, url, visitor);
      const decision = checks.length > 0 ? await limiter.decide(checks) : undefined;
      if (decision) visitor.headers = rateLimitHeaders(decision);
      if (decision?.granted === 0) throw tooManyRequests(decision);
      if (refusal) throw refusal;
      if (decision?.delayMs) await this.#queue(decision.delayMs);
      if (!req.socket.destroyed) pass(visitor);
    } catch (error) {
      sendProblem(withHeaders(res, visitor.headers), error, log);
    }
  }

  async #queue(delayMs: number): Promise<void> {
    if (this.#queued >= MAX_QUEUED) throw unavailable("Too many requests are queued.");
    this.#queued++;
    await sleep(delayMs);
    this.#queued--;
  }
}

/**
 * Such a request goes on as no one's, and the service checks for itself. So someone whose token has expired can
 * still sign in, and public reads go on while sign-outs cannot be checked.
 */
const isLeftToTheService = (error: unknown, url: string) =>
  !(error instanceof Problem) ||
  error.status === 503 ||
  (error.status === 401 && url.startsWith("/api/accounts/"));
