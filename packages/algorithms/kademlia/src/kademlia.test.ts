import { Simulator } from "@casebook/simulation";
import fc from "fast-check";
import { expect, test } from "vitest";
import { KademliaNode, nearestTo, randomId } from "./index.ts";
import { RoutingTable } from "./table.ts";

const HOUR_MS = 3_600_000;
const id = (start) => start.padEnd(40, "0");

async function network(size, options) {
  const world = new Simulator(1);
  const nodes = new Map();
  async function add(nodeId = randomId(world.random)) {
    const [first] = nodes.keys();
    const node = new KademliaNode(world.boot(nodeId), nodeId, options);
    nodes.set(nodeId, node);
    if (first) await world.run(node.join(first));
    return node;
  }
  for (let i = 0; i < size; i++) await add();
  return {
    ...{ world, nodes, add },
    anyone: () => world.pick([...nodes.values()]),
    holders: (key) => [...nodes.values()].filter((node) => node.holding(key)).map((node) => node.id),
    trulyNearest: (key, count) =>
      nearestTo(key, nodes.values())
        .slice(0, count)
        .map((node) => node.id),
    kill: (nodeId) => nodes.delete(nodeId) && world.crash(nodeId),
  };
}

test("a table gives the same nearest contacts as sorting all that it holds", () => {
  const anyId = fc.stringMatching(/^[018f]{4}$/).map(id);
  const property = fc.property(anyId, fc.array(anyId, { size: "medium" }), anyId, (own, others, target) => {
    const table = new RoutingTable(own, 3);
    for (const other of others) table.hear({ id: other, address: other });
    expect(table.nearest(target, 5)).toEqual(nearestTo(target, table.contacts).slice(0, 5));
    expect(
      table
        .probes(() => 0.7)
        .map((probe) => table.bucketOf(probe))
        .at(-1) ?? 159,
    ).toBe(159);
  });
  fc.assert(property, { seed: 1 });
});

test("a full bucket keeps an old contact that answers, and gives a dead one's place to the newcomer", async () => {
  const { world, add, kill } = await network(0, { k: 2 });
  const node = await add(id("0"));
  const known = () =>
    node.table.contacts
      .map((contact) => contact.id[0])
      .sort()
      .join("");
  for (const start of "89a") await add(id(start));
  await world.runFor(1000);
  expect(known()).toBe("89");
  for (const start of "89") kill(id(start));
  await add(id("b"));
  await world.runFor(1000);
  expect(known()).toMatch(/[ab]/);
});

test("a lookup from anywhere finds the true k nearest, and has at most three requests in flight", async () => {
  const { world, anyone, trulyNearest } = await network(80, { k: 5 });
  for (let i = 0; i < 30; i++) {
    const key = randomId(world.random);
    let [inFlight, most] = [0, 0];
    const finds = new Set();
    world.onSend = (_channel, { id, ask }) => {
      if (ask?.key === key && finds.add(id)) most = Math.max(most, ++inFlight);
      else if (!ask && finds.delete(id)) inFlight--;
    };
    const { nearest } = await world.run(anyone().findNode(key));
    expect(nearest.map((contact) => contact.id)).toEqual(trulyNearest(key, 5));
    expect(most).toBe(3);
    await world.runFor(10);
  }
});

test("a value outlives all its first holders by being republished, and expires once its publisher has gone", async () => {
  const options = { k: 3, republishMs: HOUR_MS, lifeMs: 12 * HOUR_MS };
  const { world, nodes, anyone, holders, trulyNearest, kill } = await network(16, options);
  const key = randomId(world.random);
  const publisher = nodes.get(trulyNearest(key, 16).at(-1));
  expect(await world.run(publisher.put(key, "here"))).toBe(3);
  expect(holders(key).sort()).toEqual(trulyNearest(key, 3).sort());

  for (const first of holders(key)) {
    kill(first);
    await world.runFor(2.5 * HOUR_MS);
  }
  await world.runFor(6 * HOUR_MS);
  expect((await world.run(anyone().get(key))).value).toBe("here");
  kill(publisher.id);
  await world.runFor(12 * HOUR_MS);
  expect([holders(key), (await world.run(anyone().get(key))).value]).toEqual([[], undefined]);
});

test("a later put replaces a value, even when messages are lost", async () => {
  const { world, anyone } = await network(30);
  world.weather = { ...world.weather, loss: 0.05, repeats: 0.1 };
  const key = randomId(world.random);
  await world.run(anyone().put(key, "old"));
  expect((await world.run(anyone().get(key))).value).toBe("old");
  world.weather = { ...world.weather, loss: 0 };
  await world.run(anyone().put(key, "new"));
  expect((await world.run(anyone().get(key))).value).toBe("new");
});

test("a first publisher does not bring its value back, and a holder that is passed by does not end a renewed one", async () => {
  const { world, nodes, add, anyone } = await network(8, { k: 2 });
  const [key, [first, second]] = [id("5"), nodes.values()];
  await world.run(first.put(key, "old"));
  await world.runFor(5 * HOUR_MS);
  await world.run(second.put(key, "new"));
  for (const nearer of ["5000001", "5000002"]) await add(id(nearer));
  await world.runFor(2 * HOUR_MS);
  for (let hour = 0; hour < 30; hour++) {
    await world.runFor(HOUR_MS);
    expect((await world.run(anyone().get(key))).value).toBe("new");
  }
});
