// A private Redis Cluster: half of its nodes are primaries, and each has one replica. It holds nothing that must
// last, so it is formed afresh at every start, on whatever ports are free then.
import { rm } from "node:fs/promises";
import { until } from "../flow/index.ts";
import type { Cluster, Node } from "./child.ts";
import { ask, redisServer } from "./redis.ts";

const SLOTS = 16_384;

const settings = ({ peerPort }: Node, password: string) => [
  "cluster-enabled yes",
  `cluster-port ${peerPort}`,
  `masterauth ${password}`,
  // A silent primary is replaced in about three seconds. The default would take twenty.
  "cluster-node-timeout 2000",
  // Any replica may take over, however far behind, and a lost shard does not stop the others.
  "cluster-replica-validity-factor 0",
  "cluster-require-full-coverage no",
  "repl-diskless-sync-delay 0",
  "repl-diskless-load swapdb",
];

export async function redisCluster(places: Node[], password: string): Promise<Cluster> {
  const nodes = [];
  for (const place of places) {
    await rm(place.directory, { recursive: true, force: true });
    const server = await redisServer({
      ...place,
      role: "redis",
      password,
      settings: settings(place, password),
    });
    const role = async () => (/^role:master/m.test(await ask(server.url, "info")) ? "primary" : "replica");
    nodes.push({ ...place, ...server, role });
  }
  const [first, ...others] = nodes;
  const url = `${first?.url}?cluster=${others.map(({ port }) => `127.0.0.1:${port}`)}`;
  return { url, nodes, form: form.bind(null, nodes) };
}

async function form(nodes: (Node & { url: string })[]): Promise<void> {
  const primaries = nodes.slice(0, nodes.length / 2);
  const firstSlot = (shard: number) => Math.floor((shard * SLOTS) / primaries.length);
  for (const [i, { url }] of nodes.entries()) {
    await ask(url, "cluster", "set-config-epoch", i + 1);
    if (i < primaries.length) await ask(url, "cluster", "addslotsrange", firstSlot(i), firstSlot(i + 1) - 1);
  }
  // Everyone meets everyone, which is quicker than gossip.
  for (const [i, { url }] of nodes.entries())
    for (const { port, peerPort } of nodes.slice(0, i))
      await ask(url, "cluster", "meet", "127.0.0.1", port, peerPort);

  for (const [i, { url }] of nodes.slice(primaries.length).entries()) {
    const id = await ask(primaries[i]?.url ?? "", "cluster", "myid");
    await until("a replica to meet its primary", () =>
      ask(url, "cluster", "replicate", id).catch(() => false),
    );
    await until("a replica's first copy", async () => /master_link_status:up/.test(await ask(url, "info")));
  }
  // Only a replica that the other primaries know of can win their votes.
  for (const { url } of nodes) {
    await until("the Redis Cluster to form", async () => {
      const replicas = (await ask(url, "cluster", "nodes")).match(/\bslave\b/g)?.length;
      return replicas === primaries.length && /cluster_state:ok/.test(await ask(url, "cluster", "info"));
    });
  }
}
