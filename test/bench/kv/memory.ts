// The memory of nodes that each hold five million keys.
import { link, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { catchUp } from "@casebook/infra/client";
import { openDirectory } from "@casebook/kv/directory";
import { nameOf, keyOf as storedKeyOf } from "@casebook/kv/keys";
import { atMost, type Experiment } from "@casebook/platform/lab";
import { LsmTree } from "@casebook/storage";
import { watchMemory } from "../processes.ts";
import { NODES, startCasebook, VALUE_BYTES } from "./clusters.ts";
import { keyOf, traffic } from "./traffic.ts";

const BATCH = 2000;

export const memory: Experiment = async (setup) => {
  const [keys, seconds] = setup.quick ? [20_000, 1] : [5_000_000, 8];
  const wrk = await traffic(setup, seconds);

  // Straight into one engine, whose tables the other nodes then share: through the API it would take ten minutes.
  const cluster = await startCasebook(setup, "eventual", async (directory, userId, value) => {
    const [first = "", ...others] = NODES.map((name) => join(directory, name, "eventual"));
    const disk = await openDirectory(first);
    const row = ` ${JSON.stringify({ seen: [["kv:000000", 1]], items: [["kv:000000", 1, JSON.stringify(value)]] })}`;
    const keyAt = (number: number) =>
      storedKeyOf(3, "value", nameOf(userId, "eventual", keyOf("full", number)));
    let tree = await LsmTree.open(disk);
    for (let from = 1; from <= keys; from += BATCH)
      await tree.write(Array.from({ length: BATCH }, (_, i) => [keyAt(from + i), row]));
    // Opening it again turns the last log into a table.
    tree = await tree.close().then(() => LsmTree.open(disk));
    await tree.settled().then(() => tree.close());
    for (const other of others) {
      await mkdir(other, { recursive: true });
      for (const name of disk.list())
        if (name.endsWith(".table")) await link(join(first, name), join(other, name));
    }
  });
  const peaks = cluster.nodes.map(({ child }) => watchMemory(setup, child));
  await catchUp(cluster.nodes, cluster.secret);

  return {
    method: `Three nodes start with ${keys.toLocaleString("en-US")} keys each, with values of ${VALUE_BYTES} bytes, and build their Merkle trees. wrk then writes new keys for ${seconds} s, and reads old ones for as long. Memory is sampled every second from the start.`,
    arms: {
      async Casebook() {
        const writes = await wrk.write(cluster, cluster.nodes);
        const reads = await wrk.read(cluster, cluster.nodes, [{ name: "full", keys }]);
        return { "writes/s": writes.perSecond, "reads/s": reads.perSecond };
      },
    },
    claims: () => [
      atMost(
        "timing",
        "Peak resident memory of a node, in MB",
        Math.max(...peaks.map((peak) => peak())),
        300,
      ),
    ],
  };
};
