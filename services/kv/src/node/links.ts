// A WebSocket to every other node. Both ends prove that they hold the stack's secret, and name themselves. All that is
// sent to a node in one go leaves as one frame, and a frame that cannot leave is dropped: the protocols allow for that.
import { createHmac, randomUUID, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { Problem } from "@casebook/platform/api";
import type { Upgrade } from "@casebook/platform/service";
import { WebSocket, WebSocketServer } from "ws";

const PATH = "/peers/v1";
const [NAME, NONCE, PROOF] = ["x-kv-node", "x-kv-nonce", "x-kv-proof"];
const PATIENCE_MS = 3000;
const MAX_BUFFERED_BYTES = 32 * 2 ** 20;
const SETTINGS = { perMessageDeflate: false, skipUTF8Validation: true, maxPayload: 2 ** 30 };

type Letter = [channel: string, message: unknown];

export class Links {
  /** Where each node was last reached. */
  readonly urls = new Map<string, string>();
  onLetter: (from: string, letter: Letter) => void = () => {};
  onLink: (name: string) => void = () => {};
  readonly #name: string;
  readonly #secret: string;
  readonly #server = new WebSocketServer({ ...SETTINGS, noServer: true });
  /** Each side dials the other, and either socket serves both ways. */
  readonly #sockets = new Map<string, Set<WebSocket>>();
  readonly #dialled = new Map<string, WebSocket>();
  readonly #waiting = new Map<WebSocket, string>();

  constructor(name: string, secret: string) {
    this.#name = name;
    this.#secret = secret;
    this.#server.on("headers", (headers, req) => {
      headers.push(
        `${NAME}: ${name}`,
        `${PROOF}: ${this.#proof("answer", name, String(req.headers[NONCE]))}`,
      );
    });
  }

  get names(): string[] {
    return [...this.#sockets.keys()];
  }

  send(to: string, channel: string, message: unknown): boolean {
    const [socket] = this.#sockets.get(to) ?? [];
    if (!socket) return false;
    const before = this.#waiting.get(socket) ?? "";
    if (socket.bufferedAmount + before.length > MAX_BUFFERED_BYTES) return false;
    if (this.#waiting.size === 0) process.nextTick(this.#flush);
    this.#waiting.set(
      socket,
      `${before}${before && ","}${JSON.stringify([channel, message] satisfies Letter)}`,
    );
    return true;
  }

  /** Does nothing if there is a socket to it already. A node finds its own URL by dialling that too. */
  dial(url: string): void {
    if (this.#dialled.has(url) || url === this.urls.get(this.#name)) return;
    const nonce = randomUUID();
    const socket = new WebSocket(url + PATH, {
      ...SETTINGS,
      headers: { [NAME]: this.#name, [NONCE]: nonce, [PROOF]: this.#proof("call", this.#name, nonce) },
      handshakeTimeout: PATIENCE_MS,
      // Masks protect proxies from browsers. With one of zeros, neither end has to touch the bytes.
      generateMask: (mask) => mask.fill(0),
    });
    this.#dialled.set(url, socket);
    socket.on("error", () => {}).on("close", () => this.#dialled.delete(url));
    socket.on("upgrade", (response) => {
      const name = this.#provenName(response, "answer", nonce);
      if (name) this.urls.set(name, url);
      socket.once("open", () =>
        name && name !== this.#name ? this.#keep(name, socket) : socket.terminate(),
      );
    });
  }

  readonly accept: Upgrade = async (req, socket, head) => {
    const name = req.url === PATH && this.#provenName(req, "call", String(req.headers[NONCE]));
    if (!name) throw new Problem(403, "Only the nodes of the store may connect here.");
    this.#server.handleUpgrade(req, socket, head, (accepted) => {
      accepted.on("error", () => {});
      if (name !== this.#name) this.#keep(name, accepted);
    });
  };

  /** Ends the sockets to a node that answer no ping. A host that loses power closes nothing. */
  test(name: string): void {
    for (const socket of this.#sockets.get(name) ?? []) {
      const timer = setTimeout(() => socket.terminate(), PATIENCE_MS).unref();
      socket.once("pong", () => clearTimeout(timer)).ping();
    }
  }

  close(): void {
    for (const socket of [...this.#dialled.values(), ...this.#server.clients]) socket.terminate();
  }

  #keep(name: string, socket: WebSocket): void {
    const sockets = this.#sockets.get(name) ?? new Set();
    this.#sockets.set(name, sockets.add(socket));
    socket.on("close", () => sockets.delete(socket) && sockets.size === 0 && this.#sockets.delete(name));
    socket.on("message", (data) => {
      const letters: Letter[] = JSON.parse(data.toString());
      for (const letter of letters) this.onLetter(name, letter);
    });
    this.onLink(name);
  }

  readonly #flush = (): void => {
    for (const [socket, letters] of this.#waiting) socket.send(`[${letters}]`);
    this.#waiting.clear();
  };

  #proof(role: "call" | "answer", name: string, nonce: string): string {
    return createHmac("sha256", this.#secret)
      .update(JSON.stringify(["kv", role, name, nonce]))
      .digest("hex");
  }

  #provenName({ headers }: IncomingMessage, role: "call" | "answer", nonce: string): string | undefined {
    const name = String(headers[NAME]);
    const [offered, expected] = [
      Buffer.from(String(headers[PROOF])),
      Buffer.from(this.#proof(role, name, nonce)),
    ];
    return offered.length === expected.length && timingSafeEqual(offered, expected) ? name : undefined;
  }
}
