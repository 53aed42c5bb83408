// WebSocket handshakes, which take their connection away from the HTTP server. One that is refused gets an
// ordinary problem document, and those still open at the end are closed.
import { type IncomingMessage, type Server, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { unavailable } from "../api/index.ts";
import type { Log } from "../flow/index.ts";
import { normalizeUrl } from "../identity/index.ts";
import { sendProblem } from "./problems.ts";

/** To refuse the handshake, reject with a Problem before writing to the socket. */
export type Upgrade = (req: IncomingMessage, socket: Socket, head: Buffer) => Promise<void>;

/** An HTTP answer to a handshake. The connection closes after it. */
export function responseTo(req: IncomingMessage): ServerResponse {
  const res = new ServerResponse(req);
  res.shouldKeepAlive = false;
  res.assignSocket(req.socket);
  req.socket.on("drain", () => res.emit("drain"));
  return res.on("finish", () => req.socket.destroySoon());
}

function refuse(req: IncomingMessage, error: unknown, log: Log): void {
  try {
    sendProblem(responseTo(req), error, log);
  } catch {
    // It was pipelined behind a request whose answer still holds the connection.
    req.socket.destroy();
  }
}

export function acceptUpgrades(server: Server, upgrade: Upgrade, log: Log) {
  const open = new Set<Socket>();
  let accepting = true;
  function forget(this: Socket) {
    open.delete(this);
  }
  const ignore = () => {};

  server.on("upgrade", async (req, _socket, head) => {
    const { socket } = req;
    // The server has taken its own listeners off, and an error that no one hears ends the process.
    open.add(socket.setTimeout(0).on("error", ignore).on("close", forget));
    try {
      if (!accepting) throw unavailable("This instance is stopping.");
      req.url = normalizeUrl(req.url);
      await upgrade(req, socket, head);
    } catch (error) {
      refuse(req, error, log);
    }
  });

  return {
    refuseNew() {
      accepting = false;
    },
    closeAll() {
      for (const socket of open) socket.destroy();
    },
  };
}
