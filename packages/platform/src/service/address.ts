// The address of the client. Anyone can send `X-Forwarded-For`, so it is believed only when it comes with
// a proof that the gateway wrote it.
import { createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

const PROOF_HEADER = "x-casebook-gateway";

/** Set on a read that another instance was sent first, and may yet act on if it was only frozen. */
export const RETRY_HEADER = "x-casebook-retry";

export class Forwarding {
  readonly #proof: string;
  readonly #proofBytes: Buffer;

  constructor(secret: string) {
    this.#proof = createHmac("sha256", secret).update("forwarding").digest("base64url");
    this.#proofBytes = Buffer.from(this.#proof);
  }

  /** The headers with which the gateway passes a request on. They replace any that the client sent. */
  headersFor(address: string): Record<string, string> {
    return { "x-forwarded-for": address, [PROOF_HEADER]: this.#proof };
  }

  clientAddress(req: IncomingMessage): string {
    const proof = req.headers[PROOF_HEADER];
    if (typeof proof === "string" && this.#isProof(Buffer.from(proof)))
      return String(req.headers["x-forwarded-for"]);
    return req.socket.remoteAddress ?? "";
  }

  #isProof(offered: Buffer): boolean {
    return offered.length === this.#proofBytes.length && timingSafeEqual(offered, this.#proofBytes);
  }
}
