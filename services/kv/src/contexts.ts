// A context as a client holds it: what it has read, sealed to the key that it was read from. One from another key would
// claim to have seen writes that have yet to be made, and those would then be dropped.
import { createHmac } from "node:crypto";
import { invalid } from "@casebook/platform/api";

export class Contexts {
  readonly #secret: string;

  constructor(secret: string) {
    this.#secret = secret;
  }

  seal(key: string, seen: unknown): string {
    const body = Buffer.from(JSON.stringify(seen)).toString("base64url");
    return `${body}.${this.#mark(key, body)}`;
  }

  open<Seen>(key: string, context: string): Seen {
    const [body = "", mark] = context.split(".");
    if (mark !== this.#mark(key, body)) throw invalid("context", "was not read from this key");
    return JSON.parse(Buffer.from(body, "base64url").toString());
  }

  #mark(key: string, body: string): string {
    return createHmac("sha256", this.#secret)
      .update(`kv context ${body} ${key}`)
      .digest("base64url")
      .slice(0, 12);
  }
}
