// Once a service has accepted a WebSocket, the gateway only copies bytes, each way no faster than they are read.
import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";

/** How long the last bytes from one side may wait for the other side to read them. */
const LINGER_MS = 5000;
const PROBE_AFTER_MS = 60_000;

/** `res` is the answer to the handshake, and is done with afterwards. */
export function tunnel(res: ServerResponse, headers: IncomingHttpHeaders, service: Duplex): void {
  const client = res.req.socket;
  res.writeHead(101, { ...headers, connection: "upgrade", upgrade: "websocket" }).flushHeaders();
  res.detachSocket(client);
  res.emit("close");
  client.setKeepAlive(true, PROBE_AFTER_MS);

  service.on("error", () => {});
  for (const [from, to] of [
    [client, service],
    [service, client],
  ] as const) {
    const hangUp = () => {
      to.end(() => to.destroy());
      setTimeout(() => to.destroy(), LINGER_MS).unref();
    };
    if (from.destroyed) hangUp();
    else from.on("close", hangUp).pipe(to);
  }
}
