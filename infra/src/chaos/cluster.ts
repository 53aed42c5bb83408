// The loss of one node of a cluster. The launcher would bring it back before anyone had noticed, so the launcher is
// held still meanwhile.

import { once } from "node:events";
import { connect } from "node:net";
import { type Fault, fails, type Scene, signal, whileFrozen } from "./fault.ts";
import { untilWhole } from "./rig.ts";
import { withRedis } from "./servers.ts";

const SECONDS = 12;

/** `check` runs just before the node is let back. */
async function lose(
  { rig, endure }: Scene,
  pid: number | null,
  check: () => Promise<boolean>,
): Promise<boolean> {
  const proven = await whileFrozen([rig.launcher.pid], async () => {
    signal(pid, "SIGKILL");
    await endure();
    return check();
  });
  await untilWhole(rig, [pid]);
  return proven;
}

export const CLUSTER_FAULTS: Record<string, Fault> = {
  "broker-lost": {
    does: "kill -9 of one of three brokers",
    seconds: SECONDS,
    mendSeconds: 12,
    proof: "it refused a connection",
    inflict(scene) {
      const { pid, url } = scene.pick(
        scene.stack.status.servers.filter(({ name }) => name.startsWith("kafka")),
      );
      return lose(scene, pid, () => {
        const socket = connect(Number(url.split(":").at(-1)), "127.0.0.1");
        return fails(once(socket, "connect")).finally(() => socket.destroy());
      });
    },
    unnoticed: true,
  },
  "primary-lost": {
    does: "kill -9 of a Redis primary",
    seconds: SECONDS,
    proof: "a replica was promoted",
    inflict(scene) {
      const nodes = (role: string) => scene.stack.status.servers.filter((server) => server.role === role);
      const isPrimary = ({ url }: { url: string }) =>
        withRedis(url, async (redis) => (await redis.info("replication")).includes("role:master"));
      return lose(scene, scene.pick(nodes("primary")).pid, async () =>
        (await Promise.all(nodes("replica").map(isPrimary))).includes(true),
      );
    },
    unnoticed: true,
    harm: { redis: true },
  },
};
