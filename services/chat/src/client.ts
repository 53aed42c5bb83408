// The client, for browsers and Node. It reconnects from its cursor, sends what was not acknowledged again and
// in order, and hands each entry over once. A send's `clientId` makes sure that the server stores it once.
import { type Client, connect, Problem } from "@casebook/platform/api";
import {
  api,
  type Entry,
  MAX_FRAME_BYTES,
  type Notice,
  type Request,
  type Signal,
  SOCKET_PATH,
  SUBPROTOCOL,
} from "./api.ts";

const MAX_IN_FLIGHT = 64;
const MAX_PENDING = 10_000;
const MAX_BACKOFF_MS = 5000;
/** After this long in silence it sends a ping, and after as long again it gives the socket up. */
const SILENCE_MS = 15_000;
const RECEIPT_MS = 250;
/** Every member of a large group gets a message at once. Their receipts wait this long, or up to twice as long. */
const LARGE_RECEIPT_MS = 15_000;

/** What browsers' sockets and those of `ws` have in common. */
interface Socket {
  send(text: string): void;
  close(): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close", listener: (event: { code: number; reason: string }) => void): void;
  addEventListener(type: "error", listener: () => void): void;
}

export interface Options {
  origin: string;
  token: string;
  /** The browser's own, or that of `ws`. */
  WebSocket: new (
    url: string,
    protocols: string[],
  ) => Socket;
  /** Where this device left off. Without one it starts from the beginning. */
  cursor?: string;
  /** Store the cursor together with the entries. */
  onEntries(entries: Entry[], cursor: string): void;
  onSignal?(signal: Signal): void;
  /** `reset`: the cursor was too old, so load conversations and history again. `signed-out` is final. */
  onState?(state: "offline" | "live" | "reset" | "signed-out"): void;
  /** Whether to mark messages as delivered when they arrive, as it does by default. */
  receipts?: boolean;
}

interface Pending {
  frame: string;
  resolve(seq: number): void;
  reject(error: Error): void;
}

export class ChatClient {
  /** For the routes: conversations, members, history and search. */
  readonly call: Client;
  cursor: string | undefined;
  readonly #options: Options;
  readonly #waiting = new Map<number, Pending>();
  readonly #inFlight = new Map<number, Pending>();
  readonly #versions = new Map<string, number>();
  readonly #undelivered = new Map<string, { seq: number; timer: ReturnType<typeof setTimeout> }>();
  #socket: Socket | undefined;
  #state: "connecting" | "syncing" | "live" | Error = "connecting";
  #timer: ReturnType<typeof setTimeout> | undefined;
  #heard = false;
  #isResetting = false;
  #failures = 0;
  #refs = 0;
  #watched: string | undefined;

  constructor(options: Options) {
    this.#options = options;
    this.call = connect(options.origin, options.token);
    this.cursor = options.cursor;
    this.#connect();
  }

  /** Resolves with the message's `seq` once it is committed, however many connections that takes. */
  send(conversationId: string, text: string, clientId: string = crypto.randomUUID()): Promise<number> {
    return this.#request({ type: "send", conversationId, clientId, text });
  }

  edit(conversationId: string, seq: number, text: string): Promise<number> {
    return this.#request({ type: "edit", conversationId, seq, text, clientId: crypto.randomUUID() });
  }

  delete(conversationId: string, seq: number): Promise<number> {
    return this.#request({ type: "delete", conversationId, seq });
  }

  async read(conversationId: string, seq: number): Promise<void> {
    await this.#request({ type: "read", conversationId, seq });
  }

  typing(conversationId: string): void {
    this.#whisper({ type: "typing", conversationId });
  }

  /** Asks for `presence` signals about this conversation, in place of the last one. */
  watch(conversationId: string): void {
    this.#watched = conversationId;
    this.#whisper({ type: "watch", conversationId });
  }

  /** What is not yet acknowledged is rejected, and may or may not have been stored. */
  close(reason = new Error("The client was closed.")): void {
    this.#disconnect();
    this.#state = reason;
    for (const { timer } of this.#undelivered.values()) clearTimeout(timer);
    for (const pending of this.#waiting.values()) pending.reject(reason);
    this.#waiting.clear();
  }

  #request(request: Request): Promise<number> {
    return new Promise((resolve, reject) => {
      if (this.#state instanceof Error) return reject(this.#state);
      if (this.#waiting.size >= MAX_PENDING)
        return reject(new Problem(429, "Too many requests are waiting."));
      const ref = ++this.#refs;
      const frame = JSON.stringify({ ref, ...request });
      // The server would close the socket over it, each time it was sent again.
      if (frame.length > MAX_FRAME_BYTES / 3) return reject(new Problem(413, "The message is too long."));
      this.#waiting.set(ref, { frame, resolve, reject });
      this.#pump();
    });
  }

  get #isOpen(): boolean {
    return this.#state === "syncing" || this.#state === "live";
  }

  #whisper(request: Request): void {
    if (this.#isOpen) this.#socket?.send(JSON.stringify(request));
  }

  #pump(): void {
    for (const [ref, pending] of this.#waiting) {
      if (!this.#isOpen || this.#inFlight.size >= MAX_IN_FLIGHT) return;
      this.#waiting.delete(ref);
      this.#inFlight.set(ref, pending);
      this.#socket?.send(pending.frame);
    }
  }

  #connect(): void {
    const { origin, token, WebSocket } = this.#options;
    const url = `${new URL(origin).origin.replace(/^http/, "ws")}${SOCKET_PATH}${this.cursor ? `?cursor=${this.cursor}` : ""}`;
    const socket = new WebSocket(url, [SUBPROTOCOL, `bearer.${token}`]);
    this.#socket = socket;
    socket.addEventListener("error", () => {}); // A close follows.
    socket.addEventListener("message", ({ data }) => {
      this.#heard = true;
      for (const notice of JSON.parse(String(data))) if (socket === this.#socket) this.#take(notice);
      this.#pump();
    });
    socket.addEventListener("close", ({ code, reason }) => {
      if (socket === this.#socket) this.#lost(code, reason);
    });
    this.#listen(false);
  }

  /** A browser is not shown the server's pings, so it needs its own to notice a dead connection. */
  #listen(pinged: boolean): void {
    this.#heard = false;
    this.#timer = setTimeout(() => {
      if (!this.#heard && (pinged || !this.#isOpen)) return this.#lost();
      if (!this.#heard) this.#whisper({ type: "ping", ref: 0 });
      this.#listen(!this.#heard);
    }, SILENCE_MS);
  }

  #take(notice: Notice): void {
    if (notice.type === "entries") this.#takeEntries(notice);
    else if (notice.type === "ack" || notice.type === "error") this.#takeAnswer(notice);
    else this.#options.onSignal?.(notice);
  }

  #takeAnswer(notice: Extract<Notice, { type: "ack" | "error" }>): void {
    const pending = this.#inFlight.get(notice.ref ?? 0);
    this.#inFlight.delete(notice.ref ?? 0);
    if (notice.type === "ack") pending?.resolve(notice.seq ?? 0);
    else pending?.reject(new Problem(notice.status, notice.detail));
  }

  #takeEntries({ items, cursor, more }: Extract<Notice, { type: "entries" }>): void {
    const { onEntries, onState, receipts = true } = this.#options;
    const [wasReset, was] = [this.#isResetting, this.#state];
    this.#state = more && was !== "live" ? "syncing" : "live";
    this.cursor = cursor;
    this.#isResetting = false;
    if (was === "connecting" && this.#watched) this.watch(this.#watched);
    if (wasReset) onState?.("reset");

    const fresh = items.filter((entry) => {
      if (entry.type === "receipt") return true;
      if (entry.version <= (this.#versions.get(entry.conversationId) ?? 0)) return false;
      this.#versions.set(entry.conversationId, entry.version);
      if (receipts && entry.type === "message") this.#noteDelivery(entry.conversationId, entry.seq);
      return true;
    });
    if (fresh.length > 0) onEntries(fresh, cursor);
    if (this.#state !== "live" || was === "live") return;
    this.#failures = 0;
    onState?.("live");
  }

  /** One receipt covers all that a conversation gets in a moment. */
  #noteDelivery(conversationId: string, seq: number): void {
    const mark = () => {
      const last = this.#undelivered.get(conversationId)?.seq ?? seq;
      this.#undelivered.delete(conversationId);
      this.#request({ type: "delivered", conversationId, seq: last }).catch(() => {});
    };
    // A large group is named in the cursor.
    const isLarge = this.cursor?.includes(`_${conversationId}-`);
    const waitMs = isLarge ? LARGE_RECEIPT_MS * (1 + Math.random()) : RECEIPT_MS;
    const timer = this.#undelivered.get(conversationId)?.timer ?? setTimeout(mark, waitMs);
    this.#undelivered.set(conversationId, { seq, timer });
  }

  #lost(code?: number, reason = ""): void {
    const wasOpen = this.#isOpen;
    this.#disconnect();
    if (code === 4401) return void this.#signOut(new Problem(401, reason));
    if (code === 4410) {
      [this.cursor, this.#isResetting] = ["now", true];
      this.#versions.clear();
    }
    // A browser is not told why a handshake failed, so a plain request asks whether it was the token.
    if (!wasOpen && this.#failures % 4 === 1) {
      this.call(api.listConversations, { query: { limit: 1 } }).catch((error) => {
        if (error.status === 401) this.#signOut(error);
      });
    }
    // At random, so that clients that lost one instance do not reach the next together.
    const ceilingMs = Math.min(250 * 2 ** this.#failures++, MAX_BACKOFF_MS);
    this.#timer = setTimeout(() => this.#connect(), Math.random() * ceilingMs + (code === 4429 ? 1000 : 0));
    if (wasOpen) this.#options.onState?.("offline");
  }

  #signOut(problem: Problem): void {
    if (this.#state instanceof Error) return;
    this.close(problem);
    this.#options.onState?.("signed-out");
  }

  /** What was in flight goes back to the head of the queue. */
  #disconnect(): void {
    clearTimeout(this.#timer);
    const socket = this.#socket;
    this.#socket = undefined;
    this.#state = "connecting";
    socket?.close();
    const unanswered = [...this.#inFlight, ...this.#waiting];
    this.#inFlight.clear();
    this.#waiting.clear();
    for (const [ref, pending] of unanswered) this.#waiting.set(ref, pending);
  }
}
