// Says who is calling, from a token or an API key, and holds a key to its rules. Sign-outs are followed each
// second. Once that list is a minute old it answers 503: it can no longer tell a good token from a revoked one.
import type { IncomingMessage } from "node:http";
import { LRUCache } from "lru-cache";
import { Problem, unavailable } from "../api/index.ts";
import type { Db } from "../db/index.ts";
import { every, type Log, type Worker } from "../flow/index.ts";
import { KEY_CACHE_MS, KEY_PREFIX, keyFinder, permits } from "./keys.ts";
import { Revocations } from "./revocations.ts";
import { type Caller, readToken } from "./tokens.ts";

const POLL_MS = 1000;
const MAX_AGE_MS = 60_000;

type Request = Pick<IncomingMessage, "headers" | "method" | "url">;

interface Verified {
  caller: Caller;
  trustedUntilMs: number;
  permits?: ReturnType<typeof permits>;
}

/** A browser cannot set a header on a WebSocket, so it offers the subprotocol `bearer.<token>` instead. */
export function credentialOf({ headers }: Request): string | undefined {
  if (headers.authorization) return headers.authorization;
  const offered = headers["sec-websocket-protocol"];
  const token = offered && /(?:^|[, ])bearer\.([^\s,]+)/.exec(offered)?.[1];
  return token && `Bearer ${token}`;
}

const bearerOf = (credential = "") => /^Bearer +(\S+)$/i.exec(credential)?.[1] ?? "";

export const offersKey = (req: Request) => bearerOf(credentialOf(req)).startsWith(KEY_PREFIX);

export class Identity implements Worker {
  readonly #secret: string;
  readonly #revocations: Revocations;
  readonly #findKey: ReturnType<typeof keyFinder>;
  readonly #poller: Worker;
  /** Checking a signature costs more than the rest of most requests. A key weighs as much as its rules. */
  readonly #verified = new LRUCache<string, Verified>({ max: 10_000, maxSize: 20_000 });

  constructor(db: Db, log: Log, secret: string) {
    this.#secret = secret;
    this.#revocations = new Revocations(db);
    this.#findKey = keyFinder(db);
    this.#poller = every(POLL_MS, "Following sign-outs", log, () => this.catchUp());
  }

  async authenticate(req: Request): Promise<Caller> {
    const credential = credentialOf(req);
    if (!credential) throw new Problem(401, "Send a token in the header Authorization: Bearer <token>.");
    const known = this.#verified.get(credential);
    const { caller, permits } =
      known && known.trustedUntilMs > Date.now() ? known : await this.#verify(credential);
    if (this.#isStale()) await this.#refresh();
    this.#check(caller);
    if (permits && !permits(req.method, req.url))
      throw new Problem(403, "The rules of this API key do not allow this request.");
    return caller;
  }

  /** For a socket or a long poll: rejects once the caller would no longer be let in. */
  async recheck(caller: Caller): Promise<void> {
    if (this.#isStale()) await this.#refresh();
    this.#check(caller);
  }

  catchUp(): Promise<void> {
    return this.#revocations.journal.catchUp();
  }

  stop(): Promise<void> {
    return this.#poller.stop();
  }

  #isStale(): boolean {
    return this.#revocations.journal.ageMs > MAX_AGE_MS;
  }

  #refresh(): Promise<void> {
    return this.catchUp().catch((error) =>
      Promise.reject(unavailable("Sign-outs cannot be checked just now.", error)),
    );
  }

  #check({ expiresAtMs, deviceId, keyId }: Caller): void {
    if (expiresAtMs <= Date.now()) throw new Problem(401, "The token has expired: sign in again.");
    if (!this.#revocations.has(deviceId)) return;
    throw new Problem(
      401,
      keyId ? "This API key was deleted." : "This device was signed out: sign in again.",
    );
  }

  async #verify(credential: string): Promise<Verified> {
    const bearer = bearerOf(credential);
    // Spaces after "Bearer" are allowed, and are not worth kilobytes in the cache.
    const remember = (verified: Verified, size: number) => {
      if (credential.length === "Bearer ".length + bearer.length)
        this.#verified.set(credential, verified, { size });
      return verified;
    };
    if (!bearer.startsWith(KEY_PREFIX)) {
      const caller = await readToken(this.#secret, bearer).catch(() => {
        throw new Problem(401, "The token is not valid, or has expired: sign in again.");
      });
      return remember({ caller, trustedUntilMs: caller.expiresAtMs }, 1);
    }

    const key = await this.#findKey(bearer);
    if (!key) throw new Problem(401, "The API key is not valid.");
    const [userId, keyId] = [String(key.userId), String(key.id)];
    const verified = {
      caller: { userId, keyId, deviceId: keyId, operator: false, expiresAtMs: Number.POSITIVE_INFINITY },
      trustedUntilMs: Date.now() + KEY_CACHE_MS,
      permits: permits(key.rules),
    };
    const size = key.rules.reduce((segments, { path }) => segments + path.split("/").length, 1);
    return remember(verified, size);
  }
}
