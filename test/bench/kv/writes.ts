// Writes a second to an eventual bucket, each on two disks before it is acknowledged, against etcd.
import { atLeast, type Experiment } from "@casebook/platform/lab";
import { CONNECTIONS } from "../wrk.ts";
import { type Cluster, startCasebook, startEtcd, VALUE_BYTES } from "./clusters.ts";
import { traffic } from "./traffic.ts";

export const writes: Experiment = async (setup) => {
  const seconds = setup.quick ? 1 : 6;
  const wrk = await traffic(setup, seconds);
  const [casebook, etcd] = await Promise.all([startCasebook(setup, "eventual"), startEtcd(setup)]);
  const arm = (cluster: Cluster, isSpread: boolean) => async () => {
    const { perSecond, p99Ms } = await wrk.write(
      cluster,
      isSpread ? cluster.nodes : [await cluster.leader()],
    );
    return { "writes/s": perSecond, "p99 ms": p99Ms };
  };
  if (!setup.quick) for (const cluster of [casebook, etcd]) await arm(cluster, true)();

  return {
    method: `New keys with values of ${VALUE_BYTES} bytes, into three nodes that sync before they answer. wrk with ${CONNECTIONS} connections in all for ${seconds} s a round, after one to warm up; a sample is read back. Casebook has N = 3 and W = 2, and checks a token. etcd is called over its HTTP API, checks none, and promises more: its writes are linearizable.`,
    arms: {
      "Casebook, all nodes": arm(casebook, true),
      "Casebook, one node": arm(casebook, false),
      "etcd, all nodes": arm(etcd, true),
      "etcd, its leader": arm(etcd, false),
    },
    claims(median) {
      const best = (...arms: string[]) => Math.max(...arms.map((arm) => median(arm, "writes/s")));
      const ratio =
        best("Casebook, all nodes", "Casebook, one node") / best("etcd, all nodes", "etcd, its leader");
      return [atLeast("timing", "Times etcd, each at its best", ratio, 2)];
    },
  };
};
