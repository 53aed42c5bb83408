// `casebook kv …`
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@casebook/platform/api";
import { Fixable, until } from "@casebook/platform/flow";
import type { Commands } from "@casebook/platform/lab";
import { api, type Ring } from "./api.ts";

const wholeNumber = (flag: string) => (text: string) => {
  if (!/^\d{1,9}$/.test(text)) throw new Fixable(`${flag} must be a whole number.`);
  return Number(text);
};

const print = (answer: unknown) => console.log(JSON.stringify(answer));

async function showRing(call: Client): Promise<void> {
  const [ring, { items }] = await Promise.all([call(api.ring), call(api.listNodes)]);
  console.log(`Ring version ${ring.version}: ${ring.stage}`);
  for (const { name, zone, state } of items) {
    const share = ring.firstHomes.filter((home) => home === name).length;
    const notes = [
      zone ? `zone ${zone}, first home of ${share} partitions` : "not in the ring",
      !state ? "DOWN" : state.isIsolated && "ISOLATED",
      state?.raft && `Raft ${state.raft.role} in term ${state.raft.term}`,
      state?.suspects.length && `suspects ${state.suspects.join(" and ")}`,
      state?.owesHintsTo.length && `has hints for ${state.owesHintsTo.join(" and ")}`,
    ];
    console.log(`${name.padEnd(8)}${notes.filter(Boolean).join("; ")}`);
  }
}

export const commands: Commands = (kv, { stack, progress }) => {
  let access: ReturnType<typeof stack> | undefined;
  const call: Client = async (route, input) => {
    access ??= stack();
    return (await access).call(route, input);
  };
  const onKey = (name: string, description: string) =>
    kv
      .command(name)
      .description(description)
      .argument("<key>")
      .option("--bucket <name>", "the bucket", "eventual")
      .option("--via <node>", "the node that is to coordinate");

  onKey("get", "print a key's values, and their context")
    .option("--copies", "what each of its homes holds instead")
    .action(async (key, { bucket, via, copies }) => {
      const params = { bucket, key };
      print(
        copies ? (await call(api.copies, { params })).items : await call(api.get, { params, query: { via } }),
      );
    });
  onKey("put", "store text. In an eventual bucket it first reads the key, and replaces what it finds")
    .argument("<value>")
    .option("--context <context>", "replace only what was read with this")
    .option("--blind", "read nothing, and so add a sibling")
    .action(async (key, value, { bucket, via, blind, ...given }) => {
      const where = { params: { bucket, key }, query: { via } };
      const context =
        given.context ?? (blind || bucket === "strong" ? undefined : (await call(api.get, where)).context);
      print(await call(api.put, { ...where, body: { value, context } }));
    });
  onKey("delete", "delete a key")
    .option("--context <context>", "delete only what was read with this")
    .action(async (key, { bucket, via, context }) =>
      print(await call(api.delete, { params: { bucket, key }, query: { via, context } })),
    );

  kv.command("bucket")
    .description("make an eventual bucket")
    .argument("<name>")
    .option("-n <copies>", "copies of each key", wholeNumber("-n"), 3)
    .option("-w <copies>", "copies that a write waits for", wholeNumber("-w"), 2)
    .option("-r <copies>", "copies that a read waits for", wholeNumber("-r"), 2)
    .action(async (name, body) => print(await call(api.createBucket, { params: { name }, body })));

  kv.command("ring")
    .description("show the ring, and how each node is")
    .action(() => showRing(call));

  /** The change goes on if this command is interrupted. */
  async function follow(begun: Ring): Promise<void> {
    progress(`Stage: ${begun.stage}`);
    for (let last = begun; last.stage !== "stable"; await sleep(200)) {
      const ring = await call(api.ring);
      if (ring.version <= last.version) continue;
      last = ring;
      progress(`Stage: ${ring.stage}`);
    }
    await showRing(call);
  }
  kv.command("add")
    .description('take a running node into the ring; "up --scale kv=4" starts kv-4')
    .argument("<node>")
    .option("--zone <name>", "by default, the zone with the fewest nodes")
    .action(async (name, body) => follow(await call(api.addNode, { params: { name }, body })));
  kv.command("remove")
    .description("move a node's keys to the others, and take it out of the ring")
    .argument("<node>")
    .action(async (name) => follow(await call(api.removeNode, { params: { name } })));

  async function leader(): Promise<string | undefined> {
    const { items } = await call(api.listNodes);
    return items.find(({ state }) => state?.raft?.role === "leader" && !state.isIsolated)?.name;
  }
  kv.command("isolate")
    .description("cut a node off from the others, and print its name")
    .argument("<node>", 'its name, or "leader"')
    .option("--seconds <number>", "until it heals by itself", wholeNumber("--seconds"), 300)
    .action(async (node, body) => {
      const name = node === "leader" ? await until("a leader", leader, 5000).catch(() => undefined) : node;
      if (!name) throw new Fixable('No node leads: see "casebook kv ring".');
      await call(api.isolate, { params: { name }, body });
      console.log(name);
    });
  kv.command("heal")
    .description("end the isolation of a node, or of all")
    .argument("[node]")
    .action(async (node) => {
      const isolated = async () =>
        (await call(api.listNodes)).items.flatMap(({ name, state }) => (state?.isIsolated ? name : []));
      for (const name of node ? [node] : await isolated()) await call(api.heal, { params: { name } });
    });

  kv.command("simulate")
    .description("run the seeded simulation of a kind of bucket, with no stack running")
    .argument("<kind>", "eventual or strong")
    .option("--seed <number>", "the first", wholeNumber("--seed"), 1)
    .option("--count <number>", "how many seeds", wholeNumber("--count"), 200)
    .action(async (kind, { seed, count }) => {
      if (kind !== "eventual" && kind !== "strong") throw new Fixable("The kind must be eventual or strong.");
      const totals = await (await import("./simulation/seeds.ts")).simulate(kind, seed, count);
      for (const [what, number] of Object.entries(totals)) console.log(`${number}\t${what}`);
      progress(`Every promise held for ${count} seeds.`);
    });

  kv.command("dht")
    .description("start Kademlia nodes on loopback, and store and find values, with no stack running")
    .argument("[pairs...]", "KEY=VALUE to store and find, or KEY to find")
    .option("--nodes <number>", "how many to start", wholeNumber("--nodes"), 50)
    .option("--kill <number>", "how many vanish between storing and finding", wholeNumber("--kill"), 0)
    .option("--join <address>", "a node of another swarm on this machine")
    .option("--stay", "keep running until Ctrl-C")
    .action(async (pairs, options) => {
      const wishes = pairs.length > 0 || options.stay ? pairs : ["hello=world"];
      await (await import("./dht/command.ts")).dht(wishes, options, progress);
    });
};
