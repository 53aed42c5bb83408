// One seeded run of the strong buckets. Raft's safety properties are checked after every step, and at the end what the
// clients saw must be linearizable, and every node must hold the same.
import assert from "node:assert/strict";
import { Group, type Limits, SafetyChecker } from "@casebook/raft";
import { type Call, unlinearizableKeys } from "@casebook/simulation";
import { ABSENT, commandFor, machine, type Result, read, type Write } from "../strong/machine.ts";
import { Cluster } from "./cluster.ts";

const KEYS = ["a", "b"];
const CLIENTS = 3;
/** So small that a node which is away for a moment needs a snapshot, and that takes several pages. */
const SHORT_LOG = { keptEntries: 4, snapshotPageKeys: 2 };

export function raftCluster(seed: number, size: number, limits?: Partial<Limits>, random?: () => number) {
  const names = Array.from({ length: size }, (_, i) => `n${i + 1}`);
  return new Cluster(seed, names, (host, engine, life) => {
    const group = new Group({ ...host, random: random ?? host.random }, engine, names, machine(), limits);
    const sessions = new Map<number, (command: string) => Promise<Result[]>>();
    async function write(client: number, one: Write) {
      const session = sessions.get(client) ?? group.session(`${host.name} ${client}`, life);
      sessions.set(client, session);
      return (await session(commandFor([one], host.name, host.nowMs())))[0];
    }
    return {
      group,
      raft: group.member.raft,
      write,
      read: async (key: string) => read(await group.latest(), key),
    };
  });
}

export const leaderOf = ({ nodes }: ReturnType<typeof raftCluster>) =>
  [...nodes].filter(([, { raft }]) => raft.leader).sort(([, a], [, b]) => b.raft.term - a.raft.term)[0]?.[0];

export async function simulateStrong(seed: number) {
  const cluster = raftCluster(seed, seed % 4 === 0 ? 5 : 3, seed % 2 ? SHORT_LOG : undefined);
  const { world, names, nodes } = cluster;
  const safety = new SafetyChecker();
  world.onStep = () => {
    for (const [name, { raft }] of nodes) safety.check(name, raft);
  };

  const history: Call[] = [];
  // The order of events, which the simulated clock cannot tell where two fall on one instant.
  let moments = 0;

  function client(id: number) {
    const seen = new Map<string, { value: string | null; version: string }>();
    return async () => {
      const [key, kind] = [world.pick(KEYS), world.pick(["read", "read", "write", "cas"] as const)];
      const { value: expected, version } = seen.get(key) ?? { value: null, version: ABSENT };
      const call: Call = {
        key,
        kind,
        value: `v${moments}`,
        expected,
        outcome: "unknown",
        beganAt: moments++,
        endedAt: 0,
      };
      history.push(call);

      if (kind === "read") {
        const found = await cluster.call(world.pick(names), (node) => node.read(key));
        if (found) seen.set(key, found);
        if (found) Object.assign(call, { value: found.value, outcome: "done" });
      } else {
        // Some clients send a lost write again, through any node.
        const retry = world.random() < 0.5 ? { key: String(call.beganAt), bodyHash: "" } : undefined;
        const write = { key, value: call.value, ifVersion: kind === "cas" ? version : undefined, retry };
        const send = () => cluster.call(world.pick(names), (node) => node.write(id, write));
        const result = (await send()) ?? (retry && (await send()));
        if (result) call.outcome = "version" in result ? "done" : "refused";
      }
      call.endedAt = moments++;
    };
  }

  await cluster.storm(
    6000,
    400,
    Array.from({ length: CLIENTS }, (_, id) => client(id)),
    () => leaderOf(cluster),
  );
  cluster.syncMs = 2;
  await world.runFor(3000);
  for (const name of names) {
    for (const key of KEYS) {
      const beganAt = moments++;
      const found = await world.run(cluster.call(name, (node) => node.read(key)));
      assert.ok(found, `${name} does not serve after healing`);
      history.push({ key, kind: "read", value: found.value, outcome: "done", beganAt, endedAt: moments++ });
    }
  }
  assert.deepEqual(unlinearizableKeys(history), [], "The history is not linearizable");

  const count = (outcome: Call["outcome"]) => history.filter((call) => call.outcome === outcome).length;
  return {
    ...{ acknowledged: count("done"), refused: count("refused"), unknown: count("unknown") },
    ...cluster.faults,
    leaders: safety.terms,
    snapshots: [...nodes.values()].reduce((sum, { group }) => sum + group.member.restores, 0),
    steps: world.steps,
  };
}
