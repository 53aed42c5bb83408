// Faults of the services' own processes. The launcher restarts one that ends, as it would on any day.

import { setTimeout as sleep } from "node:timers/promises";
import { accessTo, answers, untilRouted } from "../client.ts";
import { type Fault, type Scene, signal, whileFrozen } from "./fault.ts";
import { untilWhole } from "./rig.ts";

/** A gateway reads the list of instances once a second. */
const ROUTED_MS = 1500;

const instancesOf = ({ stack }: Scene, service: string) =>
  stack.status.services.filter(({ name }) => name === service);
const oneOfEach = (scene: Scene) =>
  scene.rig.services.map((service) => scene.pick(instancesOf(scene, service)));

/** Resolves once they have been replaced, with whether each is a new process. */
async function end({ rig }: Scene, victims: { pid: number | null; url: string }[], how: NodeJS.Signals) {
  for (const { pid } of victims) signal(pid, how);
  const stack = await untilWhole(
    rig,
    victims.map(({ pid }) => pid),
  );
  await untilRouted(stack);
  return victims.every(({ pid, url }) =>
    stack.status.services.some((now) => now.url === url && now.pid !== pid),
  );
}

/** While the fault lasts, the instances run for only a share of each tenth of a second, as under a quota of CPU. */
export async function starve(scene: Scene, share: number): Promise<void> {
  const pids = scene.rig.services.flatMap((service) => instancesOf(scene, service)).map(({ pid }) => pid);
  let isOver = false;
  void scene.endure().then(() => (isOver = true));
  while (!isOver) {
    await whileFrozen(pids, () => sleep(100 * (1 - share)));
    await sleep(100 * share);
  }
}

export const INSTANCE_FAULTS: Record<string, Fault> = {
  kill: {
    does: "kill -9 of one of two instances",
    seconds: 0,
    mendSeconds: 3,
    proof: "it came back as another process",
    inflict: (scene) => end(scene, oneOfEach(scene), "SIGKILL"),
    losesTelemetry: true,
  },
  "kill-gateway": {
    does: "kill -9 of the only gateway",
    seconds: 0,
    mendSeconds: 2,
    proof: "it came back as another process",
    inflict: (scene) => end(scene, instancesOf(scene, "gateway"), "SIGKILL"),
    disconnects: true,
  },
  pause: {
    does: "one of two instances is held still for longer than its leases last",
    seconds: 12,
    proof: "it answered no probe",
    losesTelemetry: true,
    inflict(scene) {
      const victims = oneOfEach(scene);
      return whileFrozen(
        victims.map(({ pid }) => pid),
        async () => {
          const [answered] = await Promise.all([
            Promise.all(victims.map(({ url }) => answers(`${url}/healthz`))),
            scene.endure(),
          ]);
          return !answered.includes(true);
        },
      );
    },
  },
  partition: {
    does: "the instance that leads is cut off from the others",
    seconds: 10,
    proof: "another took over",
    suits: (load) => Boolean(load.partition),
    async inflict({ loads, stack, endure }) {
      const access = await accessTo(stack);
      return (await Promise.all(loads.map((load) => load.partition?.(access, endure)))).every(Boolean);
    },
  },
  "rolling-restart": {
    does: "both instances are restarted, one after the other",
    seconds: 0,
    mendSeconds: 14,
    proof: "both came back as other processes",
    async inflict(scene) {
      const turn = (i: number) =>
        scene.rig.services.flatMap((service) => instancesOf(scene, service)[i] ?? []);
      const first = await end(scene, turn(0), "SIGTERM");
      await sleep(ROUTED_MS);
      return (await end(scene, turn(1), "SIGTERM")) && first;
    },
    unnoticed: true,
  },
};
