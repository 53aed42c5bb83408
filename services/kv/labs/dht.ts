// How a lookup grows with the network, and how many values outlast the loss of half of it.
import assert from "node:assert/strict";
import { KademliaNode, nearestTo, randomId } from "@casebook/kademlia";
import { atLeast, atMost, type Experiment, type Metrics } from "@casebook/platform/lab";
import { Simulator, shuffled } from "@casebook/simulation";

const FOUND = "% of values found";

/** Gives each node the table that it would have after long running: k of each subtree that it is not in. */
function introduce(nodes: KademliaNode[], k: number, random: () => number, bit = 0): void {
  if (nodes.length < 2) return;
  const bitOf = ({ id }: KademliaNode) => (Number.parseInt(id.charAt(bit >> 2), 16) >> (3 - (bit & 3))) & 1;
  const halves = [0, 1].map((value) =>
    shuffled(
      nodes.filter((node) => bitOf(node) === value),
      random,
    ),
  );
  for (const [i, half] of halves.entries()) {
    const others = (halves[1 - i] ?? []).map(({ id }) => ({ id, address: id }));
    for (const node of half) {
      const first = Math.floor(others.length * random());
      for (const contact of [...others.slice(first, first + k), ...others.slice(0, k)].slice(0, k))
        node.table.hear(contact);
    }
    introduce(half, k, random, bit + 1);
  }
}

function network(size: number, k: number) {
  const world = new Simulator(1);
  const nodes = Array.from({ length: size }, () => randomId(world.random)).map(
    (id) => new KademliaNode(world.boot(id), id, { k }),
  );
  introduce(nodes, k, world.random);
  return { world, nodes };
}

export const dht: Experiment = async ({ quick }) => {
  const [sizes, ks, population, trials] = quick
    ? [[100, 1000], [1, 20], 100, 30]
    : [[100, 1000, 10_000], [1, 2, 3, 5, 10, 20], 1000, 300];

  function lookups(size: number) {
    const { world, nodes } = network(size, 20);
    return async () => {
      const sums = { hops: 0, asked: 0 };
      for (let i = 0; i < trials; i++) {
        const target = world.pick(nodes).id;
        const { nearest, hops, asked } = await world.run(world.pick(nodes).findNode(target));
        assert.equal(nearestTo(target, nearest)[0]?.id, target);
        sums.hops += hops;
        sums.asked += asked;
      }
      return { hops: sums.hops / trials, requests: sums.asked / trials };
    };
  }

  const survival = (k: number) => async () => {
    const { world, nodes } = network(population, k);
    const keys = Array.from({ length: trials }, () => randomId(world.random));
    for (const key of keys) await world.run(world.pick(nodes).put(key, key));
    for (const { id } of nodes.splice(population / 2)) world.crash(id);
    let found = 0;
    for (const key of keys) found += Number((await world.run(world.pick(nodes).get(key))).value === key);
    return { [FOUND]: (100 * found) / trials, "% with a holder left": 100 * (1 - 0.5 ** k) };
  };

  const named = (size = 0) => `${size.toLocaleString("en-US")} nodes`;
  const arms: Record<string, () => Promise<Metrics>> = {};
  for (const size of sizes) arms[named(size)] = lookups(size);
  for (const k of ks) arms[`half gone, k = ${k}`] = survival(k);
  return {
    method: `Simulated nodes, whose tables are filled as long running would leave them. First ${trials} lookups of a node, with k = 20. Then ${trials} values are stored on ${named(population)}, half of the nodes vanish at once, and each value is looked up; the last column is 1 − 2⁻ᵏ.`,
    arms,
    claims: (median) => [
      atMost(
        "count",
        "More hops for each tenfold growth",
        (median(named(sizes.at(-1)), "hops") - median(named(sizes[0]), "hops")) / (sizes.length - 1),
        1,
      ),
      atLeast("count", "% found with k = 20", median("half gone, k = 20", FOUND), 99),
      atMost("count", "% found with k = 1", median("half gone, k = 1", FOUND), 60),
    ],
  };
};
