// Opens a socket. Its token comes in a header, never in the URL, and is checked before the upgrade, so a
// stranger holds nothing here.
import { Problem } from "@casebook/platform/api";
import type { Identity } from "@casebook/platform/identity";
import { parse, type Upgrade } from "@casebook/platform/service";
import { WebSocket, WebSocketServer } from "ws";
import { z } from "zod";
import { MAX_FRAME_BYTES, SOCKET_PATH, SUBPROTOCOL, syncCursor } from "./api.ts";
import { Connection, type Shared } from "./connection.ts";

const query = z.strictObject({ cursor: syncCursor.optional() });

/** Passes its events straight on. Listeners for each socket would be a tenth of its memory. */
class Socket extends WebSocket {
  connection: Connection | undefined;

  override emit(event: string, data: unknown): boolean {
    if (event === "message") this.connection?.receive(String(data));
    else if (event === "ping") this.connection?.receive();
    else if (event === "pong") this.connection?.pong();
    // An error is an oversized or broken frame, over which ws has already begun to close.
    else if (event === "close" || event === "error") this.connection?.close();
    return true;
  }
}

export function handshake(identity: Identity, shared: Shared): Upgrade {
  const options = {
    WebSocket: Socket,
    noServer: true,
    clientTracking: false,
    maxPayload: MAX_FRAME_BYTES,
    closeTimeout: 2000,
    // A browser gives up unless one of the subprotocols that it offered is chosen.
    handleProtocols: (offered: Set<string>) =>
      offered.has(SUBPROTOCOL) ? SUBPROTOCOL : ([...offered][0] ?? false),
  };
  const server = new WebSocketServer(options);

  return async (req, socket, head) => {
    const url = new URL(req.url ?? "", "http://chat");
    if (url.pathname !== SOCKET_PATH) throw new Problem(404, `The only socket here is ${SOCKET_PATH}.`);
    const caller = await identity.authenticate(req);
    const wanted = parse(query, Object.fromEntries(url.searchParams));
    const cursor = await shared.sync.cursorAt(caller.userId, wanted.cursor);
    await shared.presence.beat(caller);
    shared.sessions.admit(caller);
    server.handleUpgrade(req, socket, head, (opened) => {
      if (opened instanceof Socket) opened.connection = new Connection(opened, caller, cursor, shared);
    });
  };
}
