// The links in a message, which work without signing in. Each token is signed for one purpose. That of an
// unsubscribe link says all that it needs, so it goes on working after its message has expired.
import { createHmac, timingSafeEqual } from "node:crypto";
import { Problem } from "@casebook/platform/api";
import { api, type OptOut } from "./api.ts";

const SIGNATURE_LENGTH = 22;

type Purpose = "opened" | "clicked" | "unsubscribe";

export class Links {
  readonly #origin: string;
  readonly #key: Buffer;

  constructor(origin: string, key: Buffer) {
    this.#origin = origin;
    this.#key = key;
  }

  opened(deliveryId: string): string {
    return this.#link("opened", deliveryId);
  }

  clicked(deliveryId: string): string {
    return this.#link("clicked", deliveryId);
  }

  unsubscribe(userId: string, { channel, kind }: OptOut): string {
    return this.#link("unsubscribe", `${userId}.${channel}.${kind}`);
  }

  /** Returns what was signed. */
  read(purpose: Purpose, token: string): string {
    const content = token.slice(0, -SIGNATURE_LENGTH - 1);
    const [given, right] = [Buffer.from(token), Buffer.from(this.#token(purpose, content))];
    if (given.length !== right.length || !timingSafeEqual(given, right))
      throw new Problem(404, "This link is not whole: copy all of it from the message.");
    return content;
  }

  #link(purpose: Purpose, content: string): string {
    return `${this.#origin}${api[purpose].path}?token=${this.#token(purpose, content)}`;
  }

  #token(purpose: Purpose, content: string): string {
    const signature = createHmac("sha256", this.#key).update(`${purpose} ${content}`).digest("base64url");
    return `${content}.${signature.slice(0, SIGNATURE_LENGTH)}`;
  }
}
