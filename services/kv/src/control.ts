// What one node asks of another on a caller's behalf. These messages cross a cut, so that a node which is isolated can
// still be looked at, written to and healed.
import { Problem } from "@casebook/platform/api";
import { ifUnanswered, procedure, Unanswered } from "@casebook/simulation";
import type { NodeState } from "./api.ts";
import type { DynamoNode } from "./eventual/node.ts";
import { CONTROL, type RealHost } from "./node/host.ts";
import type { Job, Store } from "./store.ts";
import type { Strong } from "./strong/strong.ts";

const LOOK_MS = 1000;
const RUN_MS = 5500;
const SHOWN_ENTRIES = 12;

export type Control = ReturnType<typeof control>;

export function control(
  host: RealHost,
  { membership, replica, handoff, coordinator, repair }: DynamoNode,
  strong: Strong,
  store: Store,
) {
  function raftState(): NodeState["raft"] {
    if (!strong.group) return null;
    // Someone is watching, so a failover should take the time that it would under load.
    strong.group.member.wake();
    const { role, term, commit, log } = strong.group.member.raft;
    const indexes = Array.from({ length: SHOWN_ENTRIES }, (_, i) => log.last.index - SHOWN_ENTRIES + 1 + i);
    return {
      role,
      term,
      commit,
      log: indexes.flatMap((index) => (log.at(index) ? { index, term: log.termAt(index) ?? 0 } : [])),
    };
  }

  const state = procedure(
    host,
    `${CONTROL}state`,
    LOOK_MS,
    (_: null): NodeState => ({
      ringVersion: membership.version,
      isIsolated: host.isIsolated,
      suspects: membership.gossip.others.filter((name) => !membership.isAlive(name)),
      owesHintsTo: [...handoff.owed],
      counts: {
        hintsDelivered: handoff.hintsDelivered,
        readRepairs: coordinator.readRepairs,
        keysRepaired: repair.keysRepaired,
        straysMoved: handoff.straysMoved,
      },
      raft: raftState(),
    }),
  );
  const copy = procedure(host, `${CONTROL}copy`, LOOK_MS, (key: string) => replica.get(key) ?? "");
  const isolate = procedure(host, `${CONTROL}isolate`, LOOK_MS, (seconds: number) => {
    host.isolateFor(seconds);
    membership.gossip.announce();
    return true;
  });
  const run = procedure(host, `${CONTROL}run`, RUN_MS, (job: Job) =>
    store.run(job).catch((error) => {
      if (!(error instanceof Problem || error instanceof Unanswered)) throw error;
      return { status: error instanceof Problem ? error.status : 503, detail: error.message };
    }),
  );

  return {
    isolate,
    stateOf: (node: string) => state(node, null).catch(ifUnanswered),
    /** Empty if the node has no such key, and undefined if it is down. */
    copyOn: (node: string, key: string) => copy(node, key).catch(ifUnanswered),
    async runOn(node: string, job: Job): Promise<string> {
      const answer = await run(node, job);
      if (typeof answer !== "string") throw new Problem(answer.status, answer.detail);
      return answer;
    },
  };
}
