// No test here sends a packet to an address that it names: the dialer is a fake, or leads to a server of the test's own.
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { fetch, request } from "undici";
import { expect, test } from "vitest";
import { afterTest } from "../testing/index.ts";
import { guardedAgent, isForbidden, retryAfterMs } from "./index.ts";

const PUBLIC = "93.184.215.14";

async function serve(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  afterTest(() => server.close());
  return server.address().port;
}

/** Whatever is dialled is noted, and connected to `port` on loopback if there is one. */
function guarded({ names = {}, port = 0, allow = [] } = {}) {
  const dialled = [];
  const dispatcher = guardedAgent({
    allow: new Set(allow),
    resolve: async (name) => names[name],
    async dial({ hostname }) {
      dialled.push(hostname);
      if (!port) throw new Error("Dialled");
      const socket = connect(port, "127.0.0.1");
      await once(socket, "connect");
      return socket;
    },
  });
  afterTest(() => dispatcher.destroy());
  const isRefused = (url) =>
    fetch(url, { dispatcher }).then((response) => response.text() && false, isForbidden);
  return { dialled, isRefused };
}

const PRIVATE = `
  127.0.0.1 127.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.7.7 100.64.0.1 198.18.0.1
  224.0.0.1 255.255.255.255 [::] [::1] [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::10.0.0.1] [2002:a00:1::]
  [fe80::1] [fc00::1] [fec0::1] [ff02::1]`;

test.each(PRIVATE.trim().split(/\s+/))("%s is refused before anything is dialled", async (host) => {
  const { dialled, isRefused } = guarded();
  expect([await isRefused(`http://${host}/`), await isRefused(`https://${host}/`)]).toEqual([true, true]);
  expect(dialled).toEqual([]);
});

test("a name is refused if any of its addresses is private", async () => {
  const { dialled, isRefused } = guarded({ names: { "mixed.test": [PUBLIC, "10.0.0.1"] } });
  expect(await isRefused("https://mixed.test/")).toBe(true);
  expect(dialled).toEqual([]);
});

test("the addresses that were checked are the ones dialled, each in turn", async () => {
  const addresses = [PUBLIC, "2606:2800:21f::1", `64:ff9b::${PUBLIC}`];
  const { dialled, isRefused } = guarded({ names: { "public.test": addresses } });
  expect(await isRefused("https://public.test/")).toBe(false);
  expect(dialled).toEqual(addresses);
});

test("a redirect, and a name that changes its answer, are checked like any first request", async () => {
  const port = await serve((req, res) =>
    res.writeHead(req.url === "/" ? 200 : 302, { location: "http://inner.test/", connection: "close" }).end(),
  );
  const names = { "outer.test": [PUBLIC], "inner.test": ["192.168.0.1"] };
  const { dialled, isRefused } = guarded({ names, port });
  expect(await isRefused("http://outer.test/away")).toBe(true);
  names["outer.test"] = ["10.0.0.1"];
  expect(await isRefused("http://outer.test/")).toBe(true);
  expect(dialled).toEqual([PUBLIC]);
});

test("an allowed origin is that scheme, host and port, and no other", async () => {
  const names = { "wiki.test": ["10.0.0.1"] };
  const { isRefused } = guarded({ names, allow: ["http://wiki.test", "http://[::1]:8000"] });
  for (const url of ["http://WIKI.test:80/a", "http://[::1]:8000/"]) expect(await isRefused(url)).toBe(false);
  for (const url of ["https://wiki.test/", "http://wiki.test:8000/", "http://10.0.0.1/"])
    expect(await isRefused(url)).toBe(true);
});

test("the real resolver and dialer reach a local server only if it is allowed, and keep its name", async () => {
  const origin = `http://localhost:${await serve((req, res) => res.end(req.headers.host))}`;
  const [strict, lenient] = [guardedAgent(), guardedAgent({ allow: new Set([origin]) })];
  afterTest(() => Promise.all([strict.destroy(), lenient.destroy()]));
  await expect(request(origin, { dispatcher: strict })).rejects.toSatisfy(isForbidden);
  expect(await (await request(origin, { dispatcher: lenient })).body.text()).toBe(new URL(origin).host);
});

test("Retry-After is seconds or a date in any of its three forms", () => {
  const waits = (headers) => headers.map((header) => retryAfterMs(header, Date.UTC(1994, 10, 6, 8, 49)));
  const forms = [
    "37",
    "Sun, 06 Nov 1994 08:49:37 GMT",
    "Sunday, 06-Nov-94 08:49:37 GMT",
    "Sun Nov  6 08:49:37 1994",
  ];
  expect(waits(forms)).toEqual(forms.map(() => 37_000));
  expect(waits(["Sat, 05 Nov 1994 08:49:37 GMT", "-1", "soon", undefined])).toEqual([
    0,
    undefined,
    undefined,
    undefined,
  ]);
});
