import { expect, test, vi } from "vitest";
import { leaderOf, raftCluster } from "../simulation/strong.ts";

const DAY_MS = 86_400_000;

async function group() {
  const cluster = raftCluster(1, 3);
  await cluster.world.runUntil(() => Boolean(leaderOf(cluster)), 100);
  const put = (name, value) =>
    cluster.world.run(
      cluster.nodes.get(name).write(0, { key: "k", value, retry: { key: value, bodyHash: "" } }),
    );
  return { ...cluster, cluster, put };
}

test("one wrong clock does not make the group forget a retry, and two days on two clocks do", async () => {
  const { world, names, put } = await group();
  const first = await put("n1", "A");
  for (let days = 2; days < 8; days += 2) {
    world.skewMs.set("n2", days * DAY_MS);
    await put("n2", `day ${days}`);
  }
  expect(await put("n1", "A")).toEqual(first);
  for (const days of [2, 4]) {
    for (const name of names) world.skewMs.set(name, days * DAY_MS);
    for (const name of names) await put(name, `${name} on day ${days}`);
  }
  expect(await put("n1", "A")).not.toEqual(first);
});

test("a read that is waiting when its member's disk fails is refused, and does not hang", async () => {
  const { world, nodes, cluster } = await group();
  const leader = nodes.get(leaderOf(cluster));
  cluster.isolate([leaderOf(cluster)]);
  const reading = leader.read("k");
  reading.catch(() => {});
  vi.spyOn(leader.raft, "stored").mockImplementation(() => {
    throw new Error("EIO");
  });
  void leader.group.member.propose("");
  await expect(world.runFor(100)).rejects.toThrow("EIO");
  await expect(world.run(reading, 5000)).rejects.toThrow("No majority");
});
