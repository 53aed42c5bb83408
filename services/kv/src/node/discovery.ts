// Keeps a link to every instance of the service. The platform's list only says where to knock: who is alive is for
// gossip to say, so the store goes on without Postgres.
import { setTimeout as sleep } from "node:timers/promises";
import { every, type Log, type Worker } from "@casebook/platform/flow";
import type { Instances } from "@casebook/platform/service";
import type { Membership } from "../eventual/membership.ts";
import type { Links } from "./links.ts";

const SEARCH_MS = 100;
/** For this long after its start, a node holds requests back while it has yet to meet the rest of the ring. */
const MEETING_MS = 3000;

export class Discovery implements Worker {
  /** Set until the node has met the others, or has given up waiting. */
  meeting: Promise<void> | undefined;
  readonly #worker: Worker;
  #hasStopped = false;

  constructor(links: Links, membership: Membership, instances: Instances, log: Log) {
    const { gossip } = membership;
    const look = async () => {
      if (this.meeting) await instances.refresh();
      for (const { service, url } of instances.alive) if (service === "kv") links.dial(url);
      if (!this.meeting) for (const name of links.names) if (!gossip.isAlive(name)) links.test(name);
    };
    links.onLink = (name) => gossip.announce([name]);
    this.#worker = every(1000, "Looking for nodes", log, look);
    this.meeting = this.#meet(look, membership).finally(() => (this.meeting = undefined));
  }

  async stop(): Promise<void> {
    this.#hasStopped = true;
    await Promise.all([this.#worker.stop(), this.meeting]);
  }

  async #meet(look: () => Promise<void>, membership: Membership): Promise<void> {
    const hasMetAll = () => membership.placement.layout.to.every(({ name }) => membership.isAlive(name));
    for (
      let waitedMs = 0;
      waitedMs < MEETING_MS && !hasMetAll() && !this.#hasStopped;
      waitedMs += SEARCH_MS
    ) {
      await sleep(SEARCH_MS);
      await look().catch(() => {});
    }
  }
}
