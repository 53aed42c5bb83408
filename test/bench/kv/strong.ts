// Raft against Raft: writes, linearizable reads, and how long the leader's death stops the writing.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "@casebook/platform/flow";
import { atLeast, atMost, type Experiment } from "@casebook/platform/lab";
import { watchMemory } from "../processes.ts";
import { CONNECTIONS } from "../wrk.ts";
import { type Cluster, startCasebook, startEtcd, VALUE_BYTES } from "./clusters.ts";
import { traffic } from "./traffic.ts";

const [WRITES, READS, OUTAGE] = ["writes/s", "reads/s", "ms without writes"];
const TRY_EVERY_MS = 20;

/** From kill -9 of the leader to the first write that a survivor acknowledges. The leader is kept down meanwhile. */
async function failOver(cluster: Cluster): Promise<number> {
  const { child } = await cluster.leader();
  const survivors = cluster.nodes.filter((node) => node.child !== child);
  const [key, over] = [randomBytes(4).toString("hex"), new AbortController()];
  process.kill(child.pid ?? assert.fail(), "SIGKILL");
  const [diedAt, stopping] = [performance.now(), child.stop()];

  let tookMs = 0;
  for (let i = 0; !tookMs; i++) {
    assert.ok(performance.now() - diedAt < 30_000, "No write was acknowledged");
    cluster.put(survivors[i % 2]?.url ?? "", key, over.signal).then(
      ({ ok }) => {
        if (ok) tookMs ||= performance.now() - diedAt;
      },
      () => {},
    );
    await sleep(TRY_EVERY_MS);
  }
  over.abort();
  await stopping.then(() => child.start());
  await until("every node to serve", () =>
    Promise.all(cluster.nodes.map(({ url }) => cluster.holds(url, key))).then(
      (all) => all.every(Boolean),
      () => false,
    ),
  );
  return tookMs;
}

export const strong: Experiment = async (setup) => {
  const seconds = setup.quick ? 1 : 5;
  const wrk = await traffic(setup, seconds);
  const [casebook, etcd] = await Promise.all([startCasebook(setup, "strong"), startEtcd(setup)]);
  const peaks = casebook.nodes.map(({ child }) => watchMemory(setup, child));

  const arm = (cluster: Cluster) => async () => {
    // One node has just been restarted.
    if (!setup.quick) await wrk.write(cluster, cluster.nodes);
    const [writes, reads]: [number[], number[]] = [[], []];
    for (const targets of setup.quick ? [cluster.nodes] : [cluster.nodes, [await cluster.leader()]]) {
      const { perSecond, written } = await wrk.write(cluster, targets);
      writes.push(perSecond);
      reads.push((await wrk.read(cluster, targets, written)).perSecond);
    }
    return { [WRITES]: Math.max(...writes), [READS]: Math.max(...reads), [OUTAGE]: await failOver(cluster) };
  };

  return {
    method: `Three nodes that sync before they answer, each with its default settings; etcd is called over its HTTP API. wrk with ${CONNECTIONS} connections in all writes new keys with values of ${VALUE_BYTES} bytes for ${seconds} s, and then reads them linearizably for as long, once through all nodes and once through the leader; the better counts. Then the leader is killed, and a write is tried every ${TRY_EVERY_MS} ms.`,
    arms: { Casebook: arm(casebook), etcd: arm(etcd) },
    claims: (median) => [
      atLeast("timing", "Times etcd's writes", median("Casebook", WRITES) / median("etcd", WRITES), 1.5),
      atLeast("timing", "Times etcd's reads", median("Casebook", READS) / median("etcd", READS), 1),
      atMost("timing", "Milliseconds without writes", median("Casebook", OUTAGE), 1000),
      atMost(
        "timing",
        "Peak resident memory of a node, in MB",
        Math.max(...peaks.map((peak) => peak())),
        300,
      ),
    ],
  };
};
