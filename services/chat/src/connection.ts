// One socket. A request that is refused gets an error, and the socket goes on. If a request may have been lost
// the socket closes instead, so that none behind it can overtake it: the client sends them all again, in order.
import { Problem } from "@casebook/platform/api";
import type { Log } from "@casebook/platform/flow";
import type { Caller } from "@casebook/platform/identity";
import { asProblem, parse, type Timings } from "@casebook/platform/service";
import type { WebSocket } from "ws";
import { type Notice, type Request, referenced, request } from "./api.ts";
import type { Cursor } from "./cursor.ts";
import { Outlet } from "./outlet.ts";
import { MISSED_BEATS, type Presence } from "./presence.ts";
import { type Session, type Sessions, STOPPING } from "./sessions.ts";
import type { Stream } from "./stream.ts";
import type { Sync } from "./sync.ts";
import { TYPING_MS, type typing } from "./typing.ts";
import type { Writer } from "./writer.ts";

/** So many of the longest messages still fit in what a client may leave unread. */
const PAGE_SIZE = 80;
/** RFC 6455's registry has this code for a restart. Any other reason to close is 4000 and an HTTP status. */
const SERVICE_RESTART = 1012;

const FLOOD = new Problem(429, "Too many frames: slow down.");
const NOT_JSON = new Problem(400, "A frame must be one JSON object.");

export interface Shared {
  writer: Writer;
  sync: Sync;
  sessions: Sessions;
  presence: Presence;
  types: ReturnType<typeof typing>;
  /** Counts a frame against its user, and says whether it is within the limit. */
  allows(userId: string): boolean;
  timings: Timings;
  log: Log;
}

export class Connection extends Outlet implements Session {
  readonly caller: Caller;
  readonly userId: string;
  readonly limit = PAGE_SIZE;
  readonly #shared: Shared;
  readonly #stream: Stream;
  #ended = false;
  #unanswered = 0;
  #typed: { conversationId: string; untilMs: number } | undefined;
  #watched: { conversationId: string; shown?: string } | undefined;

  constructor(socket: WebSocket, caller: Caller, cursor: Cursor, shared: Shared) {
    super(socket);
    this.caller = caller;
    this.userId = caller.userId;
    this.#shared = shared;
    this.#stream = shared.sessions.open(this, cursor);
  }

  /** A frame from the client, with its text if it is a request. */
  receive(text?: string): void {
    if (!this.#ended && !this.#shared.allows(this.userId)) this.end(FLOOD);
    if (!this.#ended && text !== undefined) void this.#serve(text);
  }

  pong(): void {
    if (this.#unanswered === 0) return void this.receive();
    this.#unanswered = 0;
    this.#shared.presence.beat(this.caller).catch(() => {});
  }

  pulse(): void {
    if (this.#unanswered++ === MISSED_BEATS) return void this.drop();
    this.socket.ping();
    // Someone who is no longer a member, or an outage, is simply not told.
    if (this.#watched) this.#showPresence(this.#watched).catch(() => {});
  }

  end(error: unknown): void {
    if (this.#ended) return;
    this.flush();
    this.close();
    const { status, message } = asProblem(error, this.#shared.log);
    this.socket.close(error === STOPPING ? SERVICE_RESTART : 4000 + status, message.slice(0, 123));
  }

  protected cursor(): string {
    return this.#stream.cursor.toString();
  }

  /** For a client that is not listening, and would never see a closing frame. */
  protected drop(): void {
    this.close();
    this.socket.terminate();
  }

  close(): void {
    this.#ended = true;
    this.#shared.sessions.close(this, this.#stream);
  }

  async #serve(text: string): Promise<void> {
    const began = performance.now();
    let frame: unknown;
    let [type, status] = ["other", 200];
    try {
      frame = JSON.parse(text);
      const asked = parse(request, frame);
      type = asked.type;
      const seq = (await this.#perform(asked)) || undefined;
      if (asked.ref !== undefined || seq) this.#notify({ type: "ack", ref: asked.ref, seq });
    } catch (error) {
      const problem = frame === undefined ? NOT_JSON : asProblem(error, this.#shared.log);
      status = problem.status;
      if (status >= 500) return this.end(problem);
      const ref = referenced.safeParse(frame).data?.ref;
      this.#notify({ type: "error", ref, status, detail: problem.message });
    } finally {
      this.#shared.timings.timer("WS", type)(status, began);
    }
  }

  #perform(asked: Request): Promise<number | undefined> | undefined {
    switch (asked.type) {
      case "ping":
        return undefined;
      case "typing":
        return this.#type(asked.conversationId);
      case "watch":
        this.#watched = { conversationId: asked.conversationId };
        return this.#showPresence(this.#watched);
      default:
        return this.#shared.writer.write({ userId: this.userId, ...asked });
    }
  }

  async #type(conversationId: string): Promise<undefined> {
    const now = performance.now();
    if (this.#typed?.conversationId === conversationId && this.#typed.untilMs > now) return;
    this.#typed = { conversationId, untilMs: now + TYPING_MS };
    await this.#shared.types({ conversationId, userId: this.userId });
  }

  async #showPresence(watched: { conversationId: string; shown?: string }): Promise<undefined> {
    const { conversationId } = watched;
    const online = await this.#shared.presence.online({ conversationId, userId: this.userId });
    if (watched.shown !== String(online)) this.#notify({ type: "presence", conversationId, online });
    watched.shown = String(online);
  }

  #notify(notice: Notice): void {
    this.signal(JSON.stringify(notice));
  }
}
