// The writing side of a socket. All that it is to be sent in one turn of the event loop leaves as one frame,
// joined from JSON that was written once for everyone: a busy room costs a write for each member, not each message.
import type { WebSocket } from "ws";

/** A client that leaves this much unread is dropped. It has its cursor, and loses nothing. */
const MAX_UNREAD_BYTES = 1024 * 1024;

let due: Outlet[] = [];

function flushAll() {
  const outlets = due;
  due = [];
  for (const outlet of outlets) outlet.flush();
}

export abstract class Outlet {
  protected readonly socket: WebSocket;
  #notices = "";
  #entries: string | undefined;

  constructor(socket: WebSocket) {
    this.socket = socket;
  }

  /** The cursor that lies just past the entries queued so far. */
  protected abstract cursor(): string;
  protected abstract drop(): void;

  signal(json: string): void {
    this.#schedule();
    this.#notices += this.#notices ? `,${json}` : json;
  }

  takeLive(json: string): boolean {
    this.#schedule();
    this.#entries = this.#entries && json ? `${this.#entries},${json}` : this.#entries || json;
    return true;
  }

  /** The next page waits until this one has left, so catching up goes at the client's pace. */
  takePage(json: string, more: boolean): Promise<unknown> | undefined {
    this.takeLive(json);
    return more ? new Promise((sent) => this.flush(more, sent)) : undefined;
  }

  flush(more = false, sent?: (error: unknown) => void): void {
    const entries =
      this.#entries === undefined
        ? ""
        : `{"type":"entries","items":[${this.#entries}],"cursor":"${this.cursor()}","more":${more}}`;
    const notices = this.#notices;
    this.#notices = "";
    this.#entries = undefined;
    if (!entries && !notices) return;
    if (this.socket.bufferedAmount > MAX_UNREAD_BYTES) this.drop();
    this.socket.send(`[${entries}${entries && notices && ","}${notices}]`, sent);
  }

  #schedule(): void {
    if (this.#notices || this.#entries !== undefined) return;
    if (due.push(this) === 1) setImmediate(flushAll);
  }
}
