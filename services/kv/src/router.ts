// A client that routes by itself, and so saves a hop: it keeps the ring, and calls a key's first home on that node's own
// port. When the ring has moved on it is redirected, and fetches the new one.
import { type Client, connect } from "@casebook/platform/api";
import { api, type Ring } from "./api.ts";
import { keyOf, nameOf, partitionOf } from "./eventual/keys.ts";

export class Router {
  redirects = 0;
  readonly #userId: string;
  readonly #token: string;
  #ring: Ring;

  static async connect(origin: string, userId: string, token: string): Promise<Router> {
    return new Router(await connect(origin, token)(api.ring), userId, token);
  }

  private constructor(ring: Ring, userId: string, token: string) {
    this.#ring = ring;
    this.#userId = userId;
    this.#token = token;
  }

  /** A client for calls on this key. */
  to({ bucket, key }: { bucket: string; key: string }): Client {
    const { firstHomes, urls, version } = this.#ring;
    const home = firstHomes[partitionOf(keyOf(1, "value", nameOf(this.#userId, bucket, key)))] ?? "";
    return connect(urls[home] ?? Object.values(urls)[0] ?? "", this.#token, async (url, init) => {
      url.searchParams.set("ring", String(version));
      // By hand, because fetch would drop the token on the way to another origin.
      let response = await fetch(url, { ...init, redirect: "manual" });
      for (let target = url; response.status === 308; ) {
        this.redirects++;
        await response.body?.cancel();
        target = new URL(response.headers.get("location") ?? "", target);
        this.#ring = await connect(target.origin, this.#token)(api.ring);
        response = await fetch(target, { ...init, redirect: "manual" });
      }
      return response;
    });
  }
}
