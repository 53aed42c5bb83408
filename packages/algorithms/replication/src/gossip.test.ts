import { forever, Simulator } from "@casebook/simulation";
import { expect, test } from "vitest";
import { Gossip } from "./gossip.ts";

test("nodes that know one seed find each other, notice a death and a return, and suspect nobody else", async () => {
  const world = new Simulator(1);
  const names = Array.from({ length: 20 }, (_, i) => `n${i}`);
  const nodes = new Map();
  function start(name, life) {
    const host = world.boot(name);
    const gossip = new Gossip(host, { life, news: () => `${name} in life ${life}`, seeds: () => ["n0"] });
    nodes.set(name, gossip);
    void forever(host, 1000, () => gossip.round());
  }
  const suspects = () => [
    ...new Set([...nodes.values()].flatMap((node) => names.filter((name) => !node.isAlive(name)))),
  ];
  for (const name of names) start(name, 5);
  await world.runUntil(() => suspects().length === 0, 1000, 10_000);

  world.crash("n7");
  nodes.delete("n7");
  for (let round = 0; round < 20; round++) {
    await world.runFor(1000);
    expect(suspects().filter((name) => name !== "n7")).toEqual([]);
  }
  expect([...nodes.values()].some((node) => node.isAlive("n7"))).toBe(false);

  // With a new disk, it counts its lives from the start again.
  start("n7", 1);
  await world.runUntil(() => suspects().length === 0, 1000, 10_000);
  expect(nodes.get("n3").of("n7").news).toBe("n7 in life 1");
});
