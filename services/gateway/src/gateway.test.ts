import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { connect, createServer } from "node:net";
import { buffer, json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "@casebook/platform/flow";
import { freePort } from "@casebook/platform/servers";
import { Forwarding, RETRY_HEADER } from "@casebook/platform/service";
import { afterTest, faultyLink, sandbox } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { BUSY } from "./connections.ts";
import { gateway } from "./index.ts";
import { standIns } from "./testing.ts";

const box = await sandbox();
const database = await faultyLink(box.env.DATABASE_URL, box.defer);
const shortPort = await freePort();
const { url } = await box.start(gateway, {
  DATABASE_URL: database.url,
  GATEWAY_SHORT_PORT: String(shortPort),
});
const upstreams = standIns(box.db, url);

const says = (text) => async (req, res) => res.end(`${text}${await buffer(req)}`);
const text = async (path, init) => (await fetch(url + path, init)).text();

test("requests go by path to each ready instance in turn", async () => {
  await upstreams("alpha", says("1"), says("2"));
  await upstreams("beta", says("b"));
  const answers = [];
  for (const service of ["alpha", "beta", "alpha", "beta", "alpha", "alpha"])
    answers.push(await text(`/api/${service}/x`));
  expect(answers.sort().join("")).toBe("1122bb");
});

test("a service with no instance gets 503, and any other path 404", async () => {
  const response = await fetch(`${url}/api/absent/x`);
  expect([response.status, (await response.json()).detail]).toEqual([503, "No instance of absent is ready."]);
  expect(response.headers.get("ratelimit")).toMatch(/^"api";r=/);
  expect((await fetch(`${url}/elsewhere`)).status).toBe(404);
});

test("a CONNECT opens no tunnel past the door, and a malformed Host is not blamed on the service", async () => {
  const [{ server }] = await upstreams("plain", says("reached"));
  server.on("connect", (_req, socket) => socket.end("HTTP/1.1 404 Not Found\r\n\r\n"));
  async function statusFor(method, headers) {
    const client = connect(new URL(url).port, "127.0.0.1");
    afterTest(() => client.destroy());
    client.write(`${method} /api/plain/x HTTP/1.1\r\n${headers}\r\n\r\n`);
    return Number(String(await once(client, "data")).split(" ")[1]);
  }
  expect([await statusFor("CONNECT", "Host: x"), await statusFor("GET", "Host: [")]).toEqual([501, 400]);
});

test("the path passes in normal form and end-to-end headers unchanged, and a client cannot say who it is", async () => {
  const forwarding = new Forwarding(box.env.CASEBOOK_SECRET);
  await upstreams("mirror", (req, res) => {
    res.writeHead(418, { "set-cookie": ["a=1", "b=2"], connection: "x-private", "x-private": "1" });
    res.end(JSON.stringify({ path: req.url, headers: req.headers, address: forwarding.clientAddress(req) }));
  });
  const path = "/api/other/../mirror//a%2Fb/%61?q=%25/..";
  const headers = {
    "x-kept": "1",
    connection: "x-dropped",
    "x-dropped": "1",
    "x-forwarded-for": "10.9.9.9",
    "x-forwarded-user": "1",
    x_forwarded_user: "1",
  };
  const [response] = await once(request(url, { path, headers }).end(), "response");
  const seen = await json(response);
  expect(seen).toMatchObject({
    path: "/api/mirror/a%2Fb/a?q=%25/..",
    address: "127.0.0.1",
    headers: { "x-kept": "1" },
  });
  expect(Object.keys(seen.headers).filter((name) => /dropped|forwarded/.test(name))).toEqual([
    "x-forwarded-for",
  ]);
  expect(response.headers["x-private"]).toBeUndefined();
  expect([response.statusCode, response.headers["set-cookie"]]).toEqual([418, ["a=1", "b=2"]]);
});

test("bodies stream both ways: the answer begins before the request has ended", async () => {
  await upstreams("echo", (req, res) => req.pipe(res));
  const rest = randomBytes(20_000_000);
  const upload = request(`${url}/api/echo/x`, { method: "POST" });
  upload.write("first");
  const [response] = await once(upload, "response");
  upload.end(rest);
  expect((await buffer(response)).equals(Buffer.concat([Buffer.from("first"), rest]))).toBe(true);
});

test("a client that does not read holds the service back, and one that leaves frees it", async () => {
  const chunk = Buffer.alloc(2 ** 20);
  let sent = 0;
  let upstream;
  await upstreams("hose", async (req, res) => {
    // On a slow machine the gateway probes it, and writes to a HEAD never wait.
    if (req.method === "HEAD") return res.end();
    upstream = res;
    for (; sent < 500 && !res.destroyed; sent++) if (!res.write(chunk)) await once(res, "drain");
  });
  const [response] = await once(request(`${url}/api/hose/x`).end(), "response");
  await until("the flow to stall", async () => {
    const before = sent;
    for (let i = 0; i < 20; i++) await text("/healthz");
    return sent === before;
  });
  expect(sent).toBeLessThan(100);
  response.destroy();
  await once(upstream, "close");
});

test("a client that leaves frees every request it had pipelined", async () => {
  const open = new Set();
  await upstreams("silent", (_req, res) => open.add(res.on("close", () => open.delete(res))));
  const client = connect(new URL(url).port, "127.0.0.1");
  client.write("GET /api/silent/x HTTP/1.1\r\nHost: x\r\n\r\n".repeat(20));
  await until("the requests to arrive", () => open.size === 20);
  client.destroy();
  await until("the requests to be called off", () => open.size === 0, 10_000);
});

test("after an early answer, the client can finish its upload and use the connection again", async () => {
  await upstreams("hasty", (_req, res) => res.writeHead(401).end());
  const client = connect(new URL(url).port, "127.0.0.1");
  afterTest(() => client.destroy());
  let received = "";
  client.on("data", (chunk) => (received += chunk));
  client.write("POST /api/hasty/x HTTP/1.1\r\nHost: x\r\nContent-Length: 5000001\r\n\r\nx");
  await until("the early answer", () => received.includes("401"));
  client.write(`${"x".repeat(5_000_000)}GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n`);
  await until("the next answer", () => received.includes("200 OK"), 10_000);
});

test("a write whose connection is refused goes to another instance, with its body", async () => {
  const [dead] = await upstreams("frail", says("dead"), says("alive "));
  dead.close();
  for (let i = 0; i < 4; i++)
    expect(await text("/api/frail/x", { method: "POST", body: `body ${i}` })).toBe(`alive body ${i}`);
});

test("when an instance hangs up, a read is tried on the next and a write is not", async () => {
  const seen = [];
  const hangUp = (req) =>
    seen.push(req.method + (req.headers[RETRY_HEADER] ? " again" : "")) && req.socket.destroy();
  await upstreams("rude", hangUp, hangUp);
  expect((await fetch(`${url}/api/rude/x`, { method: "DELETE" })).status).toBe(503);
  expect((await fetch(`${url}/api/rude/x`)).status).toBe(503);
  expect(seen).toEqual(["DELETE", "GET", "GET again"]);
});

test("requests that wait on a frozen instance go elsewhere, but one that has only lost Postgres may finish", async () => {
  const held = [];
  const [frozen, , cutOff] = [
    ...(await upstreams("icy", (_req, res) => held.push(res), says("thawed"))),
    ...(await upstreams("lonely", (req, res) => (req.url === "/healthz" ? res.end() : held.push(res)))),
  ];
  const [answers, patient] = [[text("/api/icy/x"), text("/api/icy/x")], text("/api/lonely/x")];
  await until("both to be waiting", () => held.length === 2);
  // Their rows stay, and stop changing.
  await box.db.$client.query(`
    create function keep_beat() returns trigger language plpgsql as $$ begin return old; end $$;
    create trigger keep_beat before update on platform.instances for each row
      when (old.url in ('${frozen.url}', '${cutOff.url}')) execute function keep_beat()`);
  expect(await Promise.all(answers)).toEqual(["thawed", "thawed"]);
  held.find((res) => res.req.url === "/api/lonely/x").end("finished");
  expect(await patient).toBe("finished");
});

test("an instance that lags is sent no more and its queue is cut, but one that is merely busy is left alone", async () => {
  const held = [];
  await upstreams("busy", (req, res) => (req.url === "/healthz" ? res.end() : held.push(res)));
  let probes = 0;
  await upstreams("lagging", (req) => (probes += req.url === "/healthz"));
  const crowd = (service) => Array.from({ length: BUSY }, () => text(`/api/${service}/x`));
  const [patient, queued] = [crowd("busy"), crowd("lagging")];

  await until("a probe to have been late", () => probes > 1);
  expect(await text("/api/lagging/x")).toContain("lagging is overloaded.");
  for (const answer of await Promise.all(queued)) expect(JSON.parse(answer).status).toBe(503);

  patient.push(text("/api/busy/x"));
  await until("one more to be let through", () => held.length > BUSY);
  for (const res of held) res.end("finished");
  expect(new Set(await Promise.all(patient))).toEqual(new Set(["finished"]));
});

test("an instance that has stopped listening is left to finish what it has in hand", async () => {
  const held = [];
  const [{ server }] = await upstreams("leaving", (req, res) =>
    req.url === "/healthz" ? res.setHeader("connection", "close").end() : held.push(res),
  );
  const answers = Array.from({ length: BUSY }, () => text("/api/leaving/x", { method: "POST" }));
  await until("all to be in hand", () => held.length === BUSY);
  server.close();
  await sleep(1500); // The slow work under test, which spans several probes.
  for (const res of held) res.end("finished");
  expect(new Set(await Promise.all(answers))).toEqual(new Set(["finished"]));
});

test("short URLs reach the shortener from their own origin", async () => {
  await upstreams("shortener", (req, res) => res.end(req.url));
  expect(await (await fetch(`http://127.0.0.1:${shortPort}/abc?x=1`)).text()).toBe("/~short/abc?x=1");
  const [climbing] = await once(
    request({ host: "127.0.0.1", port: shortPort, path: "/../metrics" }).end(),
    "response",
  );
  expect(String(await buffer(climbing))).toBe("/~short/metrics");
});

test("a dead instance is passed over, and used again once it is back", async () => {
  const [first] = await upstreams("phoenix", says("1"), says("2"));
  first.close();
  for (let i = 0; i < 4; i++) expect(await text("/api/phoenix/x")).toBe("2");
  await first.reopen();
  await until("it to be used again", async () => (await text("/api/phoenix/x")) === "1");
});

test("a range passes through, and a long poll waits for its answer", async () => {
  const polls = [];
  await upstreams("slow", (req, res) => {
    if (!req.headers.range) return polls.push(res);
    res.writeHead(206, { "content-range": `${req.headers.range.replace("=", " ")}/10` }).end("234");
  });
  const poll = text("/api/slow/poll");
  const part = await fetch(`${url}/api/slow/file`, { headers: { range: "bytes=2-4" } });
  expect([part.status, part.headers.get("content-range"), await part.text()]).toEqual([
    206,
    "bytes 2-4/10",
    "234",
  ]);
  await until("the poll", () => polls[0]?.end("news"));
  expect(await poll).toBe("news");
});

test("a stream's headers arrive before its first event", async () => {
  const streams = [];
  await upstreams("events", (_req, res) => {
    streams.push(res);
    res.writeHead(200, { "content-type": "text/event-stream", "x-name": "café" }).write("", "latin1");
  });
  const response = await fetch(`${url}/api/events/x`);
  streams[0].end("data: news\n\n");
  expect([response.headers.get("x-name"), await response.text()]).toEqual(["café", "data: news\n\n"]);
});

test("a client cannot choose the name that a TLS server is asked for", async () => {
  const [hellos, port] = [[], await freePort()];
  const server = createServer((socket) =>
    socket.once("data", (hello) => hellos.push(hello) && socket.destroy()),
  );
  await once(server.listen(port, "127.0.0.1"), "listening");
  afterTest(() => server.close());
  const secure = await box.start(gateway, { GATEWAY_UPSTREAMS: `orders=https://127.0.0.1:${port}` });
  afterTest(secure.stop);
  const headers = { host: "chosen.example" };
  await buffer((await once(request(`${secure.url}/api/orders/1`, { headers }).end(), "response"))[0]);
  expect(hellos.map((hello) => hello.includes(headers.host))).toEqual([false]);
});

test("a server with no heartbeat can be named in the settings, and one that is silent gets 504 and no retry", async () => {
  const users = [];
  const [server] = await upstreams("unused", (req) => users.push(req.headers["x-forwarded-user"]));
  const impatient = await box.start(gateway, {
    GATEWAY_UPSTREAMS: `orders=${server.url}`,
    GATEWAY_TIMEOUT_MS: "200",
  });
  afterTest(impatient.stop);
  const { id, token } = await box.user();
  const response = await fetch(`${impatient.url}/api/orders/1`, {
    headers: { authorization: `Bearer ${token}` },
  });
  expect([response.status, users]).toEqual([504, [id]]);
});

test("routing carries on without Postgres", async () => {
  await upstreams("steady", says("still here"));
  database.become("cut");
  afterTest(() => database.become("healthy"));
  // The gateway polls Postgres twice a second, so this outlasts the silence after which an instance is dropped.
  await until("many failed heartbeats", () => database.refused() > 12);
  expect(await text("/api/steady/x")).toBe("still here");
});
