// What the gateway notes of each request: the hot keys, a count by status, and a line in the access log.
import type { IncomingMessage, ServerResponse } from "node:http";
import { type AccessLog, tell } from "./access-log.ts";
import { HotKeys } from "./hot-keys.ts";
import { COUNTED, type Visitor } from "./rules.ts";

export class Traffic {
  readonly hot = { path: new HotKeys(), caller: new HotKeys() };
  readonly statuses: Record<number, number> = {};
  readonly #accessLog: AccessLog | undefined;

  constructor(accessLog: AccessLog | undefined) {
    this.#accessLog = accessLog;
  }

  readonly witness = (req: IncomingMessage, res: ServerResponse, visitor: Visitor): void => {
    const path = tell(req.url ?? "");
    this.hot.path.add(path);
    this.hot.caller.add(COUNTED.key(visitor) ?? COUNTED.caller(visitor) ?? "");

    // Bytes on the wire, headers included, as in nginx's $bytes_sent.
    const { socket } = req;
    const sentBefore = socket.bytesWritten;
    res.on("close", () => {
      this.statuses[res.statusCode] = (this.statuses[res.statusCode] ?? 0) + 1;
      this.#accessLog?.write(req, res, path, visitor, socket.bytesWritten - sentBefore);
    });
  };

  rotate(): void {
    for (const keys of Object.values(this.hot)) keys.rotate();
  }
}
