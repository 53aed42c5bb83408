// `casebook kv dht`
import { once } from "node:events";
import { Fixable, Teardown } from "@casebook/platform/flow";
import { shuffled, Unanswered } from "@casebook/simulation";
import { keyFor, startSwarm } from "./swarm.ts";
import { address, MAX_VALUE_CHARACTERS } from "./udp.ts";

interface Options {
  nodes: number;
  kill: number;
  join?: string;
  stay?: boolean;
}

export const dht = (
  words: string[],
  { nodes, kill, join, stay }: Options,
  progress: (message: string) => void,
) =>
  Teardown.after(async (defer) => {
    const wishes = words.map((word) => word.split(/=(.*)/s));
    if (nodes < 1 || nodes > 500) throw new Fixable("--nodes must be from 1 to 500.");
    if (kill >= nodes) throw new Fixable("--kill must leave at least one node.");
    if (join && !address.safeParse(join).success)
      throw new Fixable("--join must be an address such as 127.0.0.1:40000.");
    if (wishes.some(([, value = ""]) => value.length > MAX_VALUE_CHARACTERS))
      throw new Fixable(`A value must be at most ${MAX_VALUE_CHARACTERS} characters.`);

    const started = await startSwarm(nodes, defer, join).catch((error) => {
      throw error instanceof Unanswered
        ? new Fixable(`${error.message}: is that swarm still running?`)
        : error;
    });
    const swarm = shuffled(started, Math.random);
    progress(`${nodes} nodes are running`);
    for (const [name = "", value] of wishes)
      if (value !== undefined)
        progress(`${name} is stored on ${await swarm[0]?.node.put(keyFor(name), value)} nodes`);
    for (const victim of swarm.splice(0, kill)) victim.close();
    if (kill > 0) progress(`${kill} nodes have vanished`);

    for (const [name = ""] of wishes) {
      // From a node that does not hold it, if there is one.
      const { node } = swarm.find(({ node }) => node.holding(keyFor(name)) === undefined) ?? swarm[0] ?? {};
      const { value, hops, asked } = (await node?.get(keyFor(name))) ?? {};
      progress(
        `${name} is ${value === undefined ? "not " : ""}found, after ${hops} hops and ${asked} requests`,
      );
      if (value === undefined) process.exitCode = 1;
      else console.log(`${name}=${value}`);
    }
    if (!stay) return;
    progress(`Join with --join ${swarm[0]?.host.name}. Ctrl-C stops the nodes.`);
    await Promise.race(["SIGINT", "SIGTERM"].map((signal) => once(process, signal)));
  });
