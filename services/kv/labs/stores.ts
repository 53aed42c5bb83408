// Simulated stores behind one face, for labs that compare them. Each key holds a number, and a later write a larger one.
import type { Quorums } from "../src/eventual/coordinator.ts";
import { keyOf } from "../src/eventual/keys.ts";
import { shown } from "../src/eventual/kinds.ts";
import { dynamoCluster, isWhole } from "../src/simulation/eventual.ts";
import { leaderOf, raftCluster } from "../src/simulation/strong.ts";

/** Nodes in three zones of a region, where now and then one message is much later than the rest. */
const NETWORK = { loss: 0, repeats: 0, delayMs: 1, stragglers: 0.05, longDelayMs: 40 };
export const NETWORK_IN_WORDS =
  "Simulated time: a message takes 0.5 to 1 ms, one in twenty up to 40 ms, and a commit to disk 2 ms on average.";

/** Both resolve with nothing if they are refused. */
export type Face = Awaited<ReturnType<typeof dynamoStore | typeof raftStore>>;

export async function dynamoStore(quorums: Quorums, size = 3, inRing = size) {
  const cluster = dynamoCluster(1, size, inRing, {});
  await cluster.world.runUntil(() => isWhole(cluster), 100);
  cluster.world.weather = NETWORK;
  const stored = (key: string) => keyOf(3, "value", key);
  return {
    cluster,
    write: (node: string, key: string, number: number) =>
      cluster.call(node, ({ coordinator }) =>
        coordinator.write(stored(key), { type: "put", value: String(number), context: [] }, quorums),
      ),
    read: (node: string, key: string) =>
      cluster.call(node, async ({ coordinator }) =>
        Math.max(0, ...shown.members(await coordinator.read(stored(key), quorums.r)).members.map(Number)),
      ),
  };
}

export async function raftStore() {
  const cluster = raftCluster(1, 3);
  await cluster.world.runUntil(() => Boolean(leaderOf(cluster)), 100);
  cluster.world.weather = NETWORK;
  return {
    cluster,
    write: (node: string, key: string, number: number) =>
      cluster.call(node, ({ write }) => write(0, { key, value: String(number) })),
    read: (node: string, key: string) =>
      cluster.call(node, async ({ read }) => Number((await read(key)).value)),
  };
}

/** Writes new keys through any node, and reads each through another as soon as it is acknowledged. */
export async function writeThenRead({ cluster: { world, names }, write, read }: Face, count: number) {
  const [writeMs, readMs]: [number[], number[]] = [[], []];
  let stale = 0;
  for (let i = 0; i < count; i++) {
    const [writer, began] = [world.pick(names), world.elapsedMs];
    if (!(await world.run<unknown>(write(writer, `calm ${i}`, 1))))
      throw new Error("A write failed with nothing wrong");
    const written = world.elapsedMs;
    const found = await world.run(read(world.pick(names.filter((name) => name !== writer)), `calm ${i}`));
    if (found === undefined) throw new Error("A read failed with nothing wrong");
    stale += 1 - found;
    writeMs.push(written - began);
    readMs.push(world.elapsedMs - written);
  }
  return { writeMs, readMs, stale };
}
