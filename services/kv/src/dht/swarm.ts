// Kademlia nodes on loopback, each on a UDP port of its own.
import { hash, randomBytes } from "node:crypto";
import { KademliaNode } from "@casebook/kademlia";
import type { Defer } from "@casebook/platform/flow";
import { udpHost } from "./udp.ts";

/** SHA-1 for its length, as in the paper. */
export const keyFor = (name: string) => hash("sha1", name);

/** Each joins through `seed`, or else through the first of them. */
export async function startSwarm(size: number, defer: Defer, seed?: string) {
  const swarm = [];
  for (let through = seed; swarm.length < size; ) {
    const udp = await udpHost(console.error);
    defer(udp.close);
    const node = new KademliaNode(udp.host, randomBytes(20).toString("hex"));
    if (through) await node.join(through);
    through ??= udp.host.name;
    swarm.push({ ...udp, node });
  }
  return swarm;
}
