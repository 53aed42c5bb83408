// Takes a change of the ring through its stages. Each node does its part of a stage and says so, and whoever sees that
// all have done so moves on. The next layout follows from the last, so it does not matter who sees it first.
import { type Host, ifUnanswered, sleep } from "@casebook/simulation";
import type { Coordinator } from "./coordinator.ts";
import type { Handoff } from "./handoff.ts";
import type { Membership } from "./membership.ts";
import type { Repair } from "./repair.ts";

interface Parts {
  membership: Membership;
  coordinator: Coordinator;
  handoff: Handoff;
  repair: Repair;
}

/** Returns the way to take a step, if one is due. */
export function rebalancer(
  host: Host,
  { membership, coordinator, handoff, repair }: Parts,
): () => Promise<void> {
  let isWorking = false;

  /** A node that is leaving is not waited for once it is dead, as that is often why it is leaving. */
  function involved(): string[] {
    const staying = membership.placement.layout.to.map(({ name }) => name);
    return [...new Set([...staying, host.name, ...membership.gossip.others.filter(membership.isAlive)])];
  }

  async function doPart(): Promise<boolean> {
    const { placement, version } = membership;
    while (coordinator.isBusyBefore(version)) await sleep(host, 10);
    if (placement.stage === "clean-up") return handoff.moveStrays();
    if (placement.stage !== "copy" && placement.stage !== "catch-up") return true;

    // From everyone, since a write may be on as few as one of the old homes, or only on a stand-in.
    const isMine = (partition: string) => placement.newHomes(partition).includes(host.name);
    for (const node of involved()) if (node !== host.name) await repair.pull(node, isMine);
    return true;
  }

  async function step(): Promise<void> {
    while (membership.placement.stage !== "stable") {
      const { version } = membership;
      if (!membership.hasDone(host.name)) {
        if (!(await doPart())) return;
        membership.finish(version);
      } else if (involved().every((name) => membership.hasDone(name))) {
        await membership.adopt({ ...membership.placement.layout, version: version + 1 });
        if (membership.version === version) return;
      } else return;
    }
  }

  return async () => {
    if (isWorking) return;
    isWorking = true;
    await step()
      .catch(ifUnanswered)
      .finally(() => (isWorking = false));
  };
}
