// What the gateway notes of each request: the hot keys, its status and time, and a line in the access log.
import type { IncomingMessage, ServerResponse } from "node:http";
import { isLongPoll, LONG_POLL, type Timer, type Timings } from "@casebook/platform/service";
import { type AccessLog, tell } from "./access-log.ts";
import { HotKeys } from "./hot-keys.ts";
import { COUNTED, type Visitor } from "./rules.ts";

/** nginx's status for a client that left before the answer. */
const CLIENT_LEFT = 499;

export class Traffic {
  readonly hot = { path: new HotKeys(), caller: new HotKeys() };
  readonly statuses: Record<number, number> = {};
  readonly #accessLog: AccessLog | undefined;
  readonly #time: Timer;
  readonly #timeLongPoll: Timer;

  constructor(accessLog: AccessLog | undefined, timings: Timings) {
    this.#time = timings.timer("any", "door");
    this.#timeLongPoll = timings.timer("any", LONG_POLL);
    this.#accessLog = accessLog;
  }

  readonly witness = (req: IncomingMessage, res: ServerResponse, visitor: Visitor): void => {
    const path = tell(req.url ?? "");
    this.hot.path.add(path);
    this.hot.caller.add(COUNTED.key(visitor) ?? COUNTED.caller(visitor) ?? "");

    // Bytes on the wire, headers included, as in nginx's $bytes_sent.
    const { socket } = req;
    const sentBefore = socket.bytesWritten;
    const began = performance.now();
    res.on("close", () => {
      const status = res.headersSent ? res.statusCode : CLIENT_LEFT;
      this.statuses[status] = (this.statuses[status] ?? 0) + 1;
      // Express has timed a request to one of the gateway's own routes.
      if (!("originalUrl" in req)) (isLongPoll(req.url) ? this.#timeLongPoll : this.#time)(status, began);
      this.#accessLog?.write(req, status, path, visitor, socket.bytesWritten - sentBefore);
    });
  };

  rotate(): void {
    for (const keys of Object.values(this.hot)) keys.rotate();
  }
}
