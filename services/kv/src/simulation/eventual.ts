// One seeded run of the eventual buckets. Clients write every kind of value through any node while things go wrong and
// the ring changes. After healing, the replicas must agree, and hold what the clients were promised.
import assert from "node:assert/strict";
import { pagesOf } from "@casebook/storage";
import { ALL_KEYS, keyOf } from "../eventual/keys.ts";
import { type Edit, merge, shown } from "../eventual/kinds.ts";
import { type DynamoNode, dynamoNode } from "../eventual/node.ts";
import { firstLayout } from "../eventual/placement.ts";
import { type Attempt, faultsOf } from "../eventual/promise.ts";
import { Cluster } from "./cluster.ts";

const ringOf = (names: string[]) => names.map((name, i) => ({ name, zone: `zone ${i % 3}` }));

/** The first `inRing` of the nodes are in the ring. */
export function dynamoCluster(
  seed: number,
  size: number,
  inRing = size,
  engine?: object,
): Cluster<DynamoNode> {
  const names = Array.from({ length: size }, (_, i) => `n${i + 1}`);
  const birth = { firstLayout: firstLayout(ringOf(names.slice(0, inRing))), seeds: () => names };
  return new Cluster(
    seed,
    names,
    (host, engine, life) => dynamoNode(host, engine, { ...birth, life }),
    engine,
  );
}

export const isWhole = ({ nodes, names }: Cluster<DynamoNode>) =>
  nodes.size === names.length &&
  [...nodes.values()].every(({ membership }) => names.every(membership.isAlive));

/** Whether every key is on its homes and nowhere else, in the same state, with nothing left to do. */
export function isSettled(cluster: Cluster<DynamoNode>): boolean {
  const nodes = [...cluster.nodes.values()];
  const isAtRest = ({ membership, handoff }: DynamoNode) =>
    membership.placement.stage === "stable" &&
    membership.version === nodes[0]?.membership.version &&
    handoff.owed.size === 0;
  const agrees = ({ name, replica, membership }: DynamoNode) =>
    [...pagesOf(replica, ...ALL_KEYS)].flat().every(([key, state]) => {
      const homes = membership.placement.homes(key);
      return (
        homes.includes(name) && homes.every((home) => cluster.nodes.get(home)?.replica.get(key) === state)
      );
    });
  return isWhole(cluster) && nodes.every(isAtRest) && nodes.every(agrees);
}

export async function simulateEventual(seed: number) {
  const cluster = dynamoCluster(seed, 5, 3 + (seed % 3));
  const { world, names } = cluster;
  const copies = world.pick([1, 2, 3, 3, 3]);
  const quorums = { w: Math.ceil(copies * world.random()), r: Math.ceil(copies * world.random()) };
  const registers = [keyOf(copies, "value", "a"), keyOf(copies, "value", "b")];
  const [set, counter, register] = [
    keyOf(copies, "set", "s"),
    keyOf(copies, "counter", "c"),
    keyOf(copies, "register", "r"),
  ];
  const attempts = new Map([...registers, set].map((key): [string, Attempt[]] => [key, []]));
  const balance = { least: 0, most: 0 };
  const counts = { acknowledged: 0, refused: 0, unknown: 0, siblings: 0 };
  let values = 0;

  async function read(key: string) {
    const state = await cluster.call(world.pick(names), ({ coordinator }) =>
      coordinator.read(key, quorums.r),
    );
    const found = shown.members(state);
    if (key !== set && found.members.length > 1) counts.siblings++;
    return found;
  }
  async function write(key: string, edit: Edit): Promise<Attempt["outcome"]> {
    const answer = await cluster.call(world.pick(names), ({ coordinator }) =>
      coordinator.write(key, edit, quorums),
    );
    const outcome = !answer ? "unknown" : "state" in answer ? "acknowledged" : "refused";
    counts[outcome]++;
    return outcome;
  }
  const note = async (key: string, value: string | null, replaces: string[], edit: Edit) =>
    attempts.get(key)?.push({ value, replaces, outcome: await write(key, edit) });

  async function overwrite() {
    const [key, value] = [world.pick(registers), `v${values++}`];
    const { members, context } = world.random() < 0.8 ? await read(key) : shown.members();
    if (world.random() < 0.2) await note(key, null, members, { type: "delete", context });
    else await note(key, value, members, { type: "put", value, context });
  }
  async function updateSet() {
    const { members, context } = await read(set);
    const [add, remove] = [`v${values++}`, members.slice(0, world.pick([0, 1]))];
    await note(set, add, remove, { type: "update", add: [add], remove, context });
  }
  async function count() {
    const by = world.pick([-3, 1, 5]);
    const outcome = await write(counter, { type: "count", by });
    balance.least += outcome === "acknowledged" ? by : Math.min(0, by);
    balance.most += outcome === "acknowledged" ? by : Math.max(0, by);
  }
  const assigned: string[] = [];
  async function assign() {
    const edit: Edit = { type: "assign", value: `v${values++}` };
    const answer = await cluster.call(world.pick(names), ({ coordinator }) =>
      coordinator.write(register, edit, quorums),
    );
    if (answer && "state" in answer) assigned.push(answer.state);
  }

  await world.runUntil(() => isWhole(cluster), 200);
  if (world.random() < 0.6) {
    const to = ringOf(names).filter((_, i) => i !== seed % 5 && i !== seed % 7);
    const [node] = cluster.nodes.values();
    const layout = node?.membership.placement.changedTo(to) ?? assert.fail();
    world.after(
      8000 * world.random(),
      () => void cluster.nodes.get(world.pick(names))?.membership.adopt(layout),
    );
  }
  await cluster.storm(20_000, 1500, [
    overwrite,
    overwrite,
    () => world.pick([updateSet, count, count, assign])(),
  ]);
  await world.runFor(5000);
  await world.runUntil(() => isSettled(cluster), 2000, 120_000);

  const nodes = [...cluster.nodes.values()];
  const stateOf = (key: string) => nodes.map(({ replica }) => replica.get(key)).find(Boolean);
  for (const [key, made] of attempts)
    assert.deepEqual(
      faultsOf(made, shown.members(stateOf(key)).members),
      { lost: 0, revived: 0, strays: 0 },
      key,
    );
  for (const state of assigned)
    assert.equal(merge("register", stateOf(register), state), stateOf(register), "An assignment is lost");
  const total = shown.counter(stateOf(counter));
  assert.ok(
    balance.least <= total && total <= balance.most,
    `${total} is outside ${JSON.stringify(balance)}`,
  );

  const sum = (of: (node: DynamoNode) => number) => nodes.reduce((all, node) => all + of(node), 0);
  return {
    ...counts,
    ...cluster.faults,
    "ring changes": Number((nodes[0]?.membership.version ?? 0) > firstLayout([]).version),
    "hints delivered": sum(({ handoff }) => handoff.hintsDelivered),
    "read repairs": sum(({ coordinator }) => coordinator.readRepairs),
    "keys repaired": sum(({ repair }) => repair.keysRepaired),
    steps: world.steps,
  };
}
