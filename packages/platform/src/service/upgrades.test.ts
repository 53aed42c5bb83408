import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { z } from "zod";
import { sandbox } from "../testing/index.ts";
import { defineService } from "./lifecycle.ts";

const greeter = defineService({
  name: "greeter",
  config: z.object({}),
  async start({ identity }) {
    const sockets = [];
    return {
      routes: [],
      async upgrade(req, socket) {
        await identity.authenticate(req);
        socket.write("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
        sockets.push(socket);
      },
      handOver: async () => void sockets[0]?.end("goodbye"),
    };
  },
});
const box = await sandbox();
const offer = (url, headers) =>
  request(url, { headers: { connection: "upgrade", upgrade: "websocket", ...headers } }).end();

test("a refused handshake gets a problem document, and an offer of HTTP/2 an ordinary answer", async () => {
  const { url } = await box.start(greeter);
  const [refusal] = await once(offer(url), "response");
  expect(await json(refusal)).toMatchObject({ status: 401 });
  const [answer] = await once(offer(`${url}/healthz`, { upgrade: "h2c" }), "response");
  expect(answer.resume().statusCode).toBe(200);
});

test("a handshake that is refused behind an unanswered request loses its connection, and nothing else", async () => {
  const { url } = await box.start(greeter);
  const client = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
  const get = "GET /healthz HTTP/1.1\r\nHost: x\r\n";
  client.write(`${get}\r\n${get}Connection: upgrade\r\nUpgrade: websocket\r\n\r\n`);
  await new Promise((closed) => client.resume().on("close", closed));
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
});

test("a stopping service hands its sockets over, and those that it forgets are closed", async () => {
  const { url, stop } = await box.start(greeter);
  const protocols = { "sec-websocket-protocol": `greeting, bearer.${await box.token()}` };
  const [, first] = await once(offer(url, protocols), "upgrade");
  const [, second] = await once(offer(url, protocols), "upgrade");
  const [[lastWords]] = await Promise.all([once(first, "data"), once(second.resume(), "close"), stop()]);
  expect(String(lastWords)).toBe("goodbye");
});
