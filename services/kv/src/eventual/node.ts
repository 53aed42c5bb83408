// A node of the store in the Dynamo style. All nodes are alike, and this is all that one is made of. It touches the world
// only through its host and its engine, so the simulator runs it unchanged.
import { forever, type Host } from "@casebook/simulation";
import type { Engine } from "@casebook/storage";
import { Coordinator } from "./coordinator.ts";
import { Handoff } from "./handoff.ts";
import { type Birth, Membership, ROUND_MS } from "./membership.ts";
import { rebalancer } from "./rebalance.ts";
import { Repair } from "./repair.ts";
import { Replica } from "./replica.ts";

const REPAIR_MS = 5000;

export type DynamoNode = ReturnType<typeof dynamoNode>;

export function dynamoNode(host: Host, engine: Engine, birth: Birth) {
  const replica = new Replica(host, engine);
  const membership = new Membership(host, replica.overlay, birth);
  const handoff = new Handoff(host, replica, membership);
  const coordinator = new Coordinator(host, replica, membership, handoff);
  const repair = new Repair(host, replica);
  const rebalance = rebalancer(host, { membership, coordinator, handoff, repair });

  const livePeers = () => membership.gossip.others.filter(membership.isAlive);
  const repairFrom = (node: string) =>
    repair.pull(node, (partition) => membership.placement.homes(partition).includes(host.name));

  let turn = 0;
  membership.onNews = () => void rebalance().catch(host.report);
  void forever(host, ROUND_MS, async () => {
    membership.onNews();
    await handoff.deliverHints();
    if (membership.placement.stage === "stable") await handoff.moveStrays();
  });
  void forever(host, REPAIR_MS, () => {
    const peers = livePeers();
    const peer = peers[turn++ % peers.length];
    return peer && repairFrom(peer);
  });

  return {
    ...{ name: host.name, replica, membership, handoff, coordinator, repair },
    /** Does now what the timers would do in time. */
    async catchUp(): Promise<void> {
      await handoff.deliverHints();
      for (const peer of livePeers()) await repairFrom(peer);
    },
  };
}
