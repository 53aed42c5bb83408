// A TCP relay to a real server, which a test can break and mend without disturbing other suites.
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Defer } from "../flow/index.ts";
import { freePort } from "../servers/index.ts";

type State = "healthy" | "cut" | "frozen" | "slow";

/** Each way, so a round trip is as long as one across the world. */
const SLOW_MS = 100;

/** `address` is a URL. The link's own `url` is the same but for its port. */
export async function faultyLink(address: string, defer: Defer) {
  const url = new URL(address);
  const target = Number(url.port);
  const sockets = new Set<Socket>();
  let state: State = "healthy";
  let [refused, delayed] = [0, 0];

  function relay(from: Socket, to: Socket) {
    sockets.add(from);
    let held = 0;
    // Nothing overtakes what is being held, even once the link has mended.
    let line = Promise.resolve();
    function pass(step: () => void) {
      if (state !== "slow" && held === 0) return step();
      held++;
      const due = state === "slow" && sleep(SLOW_MS).then(() => delayed++);
      line = Promise.all([line, due]).then(() => {
        held--;
        step();
      });
    }
    from.on("data", (chunk) => pass(() => to.write(chunk))).on("error", () => {});
    from.on("close", () => {
      sockets.delete(from);
      pass(() => to.destroy());
    });
    if (state === "frozen") from.pause();
  }
  const server = createServer({ noDelay: true }, (client) => {
    if (state === "cut") {
      refused++;
      return void client.destroy();
    }
    const upstream = connect({ port: target, host: "127.0.0.1", noDelay: true });
    relay(client, upstream);
    relay(upstream, client);
  });

  /** Cut: connections are reset. Frozen: they stay open, and nothing moves. Slow: all of it is late. */
  function become(next: State) {
    state = next;
    for (const socket of sockets) {
      if (next === "cut") socket.destroy();
      else if (next === "frozen") socket.pause();
      else socket.resume();
    }
  }

  url.port = String(await freePort());
  await once(server.listen(Number(url.port), "127.0.0.1"), "listening");
  defer(() => {
    become("cut");
    server.close();
  });
  return { url: url.href, become, refused: () => refused, delayed: () => delayed };
}
