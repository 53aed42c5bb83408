import { createSocket } from "node:dgram";
import { until } from "@casebook/platform/flow";
import { afterTest } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { keyFor, startSwarm } from "./swarm.ts";

test("over UDP a value is found from any node, also after half of them have vanished", async () => {
  const swarm = await startSwarm(30, afterTest);
  expect(await swarm[0].node.put(keyFor("greeting"), "héllo\n")).toBeGreaterThan(15);
  for (const { close } of swarm.splice(0, 15)) close();
  const found = await Promise.all(swarm.map(({ node }) => node.get(keyFor("greeting"))));
  expect(new Set(found.map(({ value }) => value))).toEqual(new Set(["héllo\n"]));
});

test("malformed packets are dropped, and the node goes on", async () => {
  const [{ host, counts, node }] = await startSwarm(1, afterTest);
  const [sender, key] = [keyFor("sender"), keyFor("key")];
  const wrapped = (message, version = 1) => JSON.stringify({ version, message: { id: 1, ...message } });
  const packets = [
    "",
    Buffer.from([0xff, 0, 0xfe]),
    "null",
    "[".repeat(8000),
    wrapped({ ask: { type: "ping", sender } }, 2),
    wrapped({ ask: { type: "ping", sender: "short" } }),
    wrapped({ ask: { type: "erase", sender, key } }),
    wrapped({ ask: { type: "store", sender, key, value: "v".repeat(1001), lifeMs: 1000 } }),
    wrapped({ ask: { type: "store", sender, key, value: "v", lifeMs: "for ever" } }),
    wrapped({ answer: { sender, contacts: [{ id: key, address: "host.invalid:4000" }] } }),
    wrapped({ answer: { sender, contacts: [{ id: key, address: "127.0.0.1:99999" }] } }),
  ];
  const socket = createSocket("udp4");
  afterTest(() => socket.close());
  for (const packet of packets) socket.send(packet, Number(host.name.split(":")[1]), "127.0.0.1");
  await until("all to be dropped", () => counts.dropped === packets.length);
  expect([node.table.contacts, node.holding(key)]).toEqual([[], undefined]);

  const [joiner] = await startSwarm(1, afterTest, host.name);
  expect(await joiner.node.put(key, "still serving")).toBe(2);
});
