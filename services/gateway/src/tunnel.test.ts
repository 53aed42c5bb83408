import { once } from "node:events";
import { json } from "node:stream/consumers";
import { until } from "@casebook/platform/flow";
import { afterTest, sandbox } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { gateway } from "./index.ts";
import { standIns } from "./testing.ts";

const box = await sandbox();
const [one, two] = [await box.start(gateway), await box.start(gateway)];
const upstreams = standIns(box.db, one.url, two.url);

async function socketServers(service, count, onSocket) {
  const refuse = (_req, res) => res.writeHead(400).end();
  const instances = await upstreams(service, ...Array(count).fill(refuse));
  for (const [number, { server }] of instances.entries()) {
    const verifyClient = ({ req }, done) => done(!req.url.endsWith("/closed"), 403, '{"status":403}');
    new WebSocketServer({ server, verifyClient }).on("connection", (socket) => onSocket(socket, number));
  }
  return instances;
}

function dial(path, token, through = one) {
  const socket = new WebSocket(through.url + path, ["chat", ...(token ? [`bearer.${token}`] : [])]);
  afterTest(() => socket.on("error", () => {}).terminate());
  return socket;
}

test("messages and the closing code pass both ways", async () => {
  await socketServers("echo", 1, (socket) =>
    socket.on("message", (data) => (String(data) === "bye" ? socket.close(4000) : socket.send(data))),
  );
  const socket = dial("/api/echo/socket");
  await once(socket, "open");
  socket.send(Buffer.alloc(3_000_000));
  expect([(await once(socket, "message"))[0].length, socket.protocol]).toEqual([3_000_000, "chat"]);
  socket.send("bye");
  expect((await once(socket, "close"))[0]).toBe(4000);
});

test("a user's sockets reach one instance through any gateway, and only a dead one's users move", async () => {
  const instances = await socketServers("rooms", 3, (socket, number) => socket.send(String(number)));
  const homeOf = async (userId, through) =>
    Number(
      await once(dial("/api/rooms/socket", await box.token({ userId }), through), "message").then(
        ([data]) => data,
      ),
    );
  const homes = (through) =>
    Promise.all(Array.from({ length: 60 }, (_, n) => homeOf(String(n + 1), through)));

  const before = await homes(one);
  expect([new Set(before).size, await homes(two)]).toEqual([3, before]);
  instances[0].close();
  const after = await homes(one);
  expect(after.map((home, n) => home !== before[n])).toEqual(before.map((home) => home === 0));
});

test.each([
  ["/api/strict/closed", undefined, 403],
  ["/api/strict/socket", "forged", 401],
  ["/api/absent/socket", undefined, 503],
  ["/elsewhere", undefined, 404],
])("a handshake at %s with the token %s is refused with %i", async (path, token, status) => {
  if (status === 403) await socketServers("strict", 1, () => {});
  const [, response] = await once(dial(path, token), "unexpected-response");
  expect([response.statusCode, (await json(response)).status]).toEqual([status, status]);
});

test("a client that does not read holds the service back, and either side's end closes the other", async () => {
  const chunk = Buffer.alloc(2 ** 20);
  const ends = [];
  let sent = 0;
  await socketServers("hose", 1, async (socket) => {
    if (ends.push(socket) > 1) return socket.terminate();
    while (sent < 500 && !(await new Promise((done) => socket.send(chunk, done)))) sent++;
  });
  const socket = dial("/api/hose/socket");
  await once(socket, "open");
  socket.pause();
  await until("the flow to stall", async () => {
    const before = sent;
    for (let i = 0; i < 20; i++) await fetch(`${one.url}/healthz`);
    return sent === before;
  });
  expect(sent).toBeLessThan(100);
  socket.terminate();
  await Promise.all([once(ends[0], "close"), once(dial("/api/hose/socket"), "close")]);
});

test("a first message that comes in one packet with the handshake is not lost", async () => {
  const [{ server }] = await socketServers("eager", 1, (socket) => socket.send("first"));
  server.prependListener("upgrade", (_req, socket) => {
    socket.cork();
    setImmediate(() => socket.uncork());
  });
  expect(String((await once(dial("/api/eager/socket"), "message"))[0])).toBe("first");
});
