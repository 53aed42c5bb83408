// One node of a group: it drives the core with a host's clock and network, stores what the core must not forget before
// any reply leaves, and applies what is committed. Everything that arrives in one turn shares one write.
import { channel, type Host, ifUnanswered } from "@casebook/simulation";
import { type Engine, Overlay } from "@casebook/storage";
import type { Message } from "./messages.ts";
import { Raft } from "./raft.ts";
import { Snapshots } from "./snapshots.ts";
import { State } from "./state.ts";
import { LogStore } from "./store.ts";

export const TICK_MS = 50;
/** With nothing to do, time passes this much more slowly. No promise depends on timing, so that costs only a failover. */
const RESTING_TICK_MS = 500;
/** Followers rest first, or they would miss the heartbeats of a leader that already does. */
const BUSY_TICKS = { follower: 60, leader: 100 };

const DEFAULTS = {
  /** How much of the log is kept once it is applied, for a follower that is a little behind. */
  keptEntries: 2000,
  keptCharacters: 4 * 2 ** 20,
  snapshotPageKeys: 1000,
};
export type Limits = typeof DEFAULTS;

/** It must do the same on every node, and so may use nothing but its arguments. */
export type Apply<Result> = (state: State, command: string, index: number) => Result;

export class Member<Result> {
  readonly raft: Raft;
  readonly state: State;
  /** How many snapshots it has received. */
  restores = 0;
  leaderlessTicks = 0;
  readonly #snapshots: Snapshots;
  readonly #host: Host;
  readonly #overlay: Overlay;
  readonly #store: LogStore;
  readonly #apply: Apply<Result>;
  readonly #limits: Limits;
  readonly #send: (to: string, message: Message) => unknown;
  /** Each is tried after every change, until it returns true. */
  #waiters: (() => boolean)[] = [];
  readonly #proposals = new Map<number, { term: number; settle(result: Result | null): void }>();
  #durable = Promise.resolve();
  #isFlushDue = false;
  #isFetching = false;
  #hasFailed = false;
  #idleTicks = 0;
  #cancelTick = () => {};

  constructor(host: Host, engine: Engine, members: string[], apply: Apply<Result>, limits?: Partial<Limits>) {
    this.#host = host;
    this.#apply = apply;
    this.#limits = { ...DEFAULTS, ...limits };
    this.#overlay = new Overlay(engine);
    this.#store = new LogStore(this.#overlay);
    this.state = new State(this.#overlay);
    this.#snapshots = new Snapshots(host, this.state, this.#limits.snapshotPageKeys);
    this.raft = new Raft(
      host.name,
      members,
      { ...this.#store.load(), commit: this.state.applied.index },
      host.random,
    );
    this.#send = channel<Message>(host, "raft", (from, message) => {
      if (this.#hasFailed) return;
      if (message.type === "vote" || (message.type === "append" && message.entries.length > 0)) this.wake();
      this.raft.step(from, message);
      this.#flushSoon();
    });
    this.#tickAfter(TICK_MS * host.random());
  }

  /** Says that the group is in use. */
  wake(): void {
    if (this.#isResting) this.#tickAfter(TICK_MS);
    this.#idleTicks = 0;
  }

  /** The command's result, or null if this node does not lead, or stops leading first. It may still be applied then. */
  propose(command: string): Promise<Result | null> {
    this.wake();
    const position = this.raft.propose(command);
    if (!position) return Promise.resolve(null);
    this.#flushSoon();
    return new Promise((settle) => this.#proposals.set(position.index, { term: position.term, settle }));
  }

  /**
   * §8. An index that covers every write acknowledged so far, or null if this node cannot show that it still leads.
   * It asks a majority each time, and trusts no clock.
   */
  readIndex(): Promise<number | null> {
    this.wake();
    const { leader, commit } = this.raft;
    if (!leader) return Promise.resolve(null);
    const [index, round] = [Math.max(commit, leader.firstIndex), leader.beginRound()];
    return this.#when(() =>
      this.raft.leader !== leader ? null : leader.confirmedRound >= round ? index : undefined,
    );
  }

  /** Whether this node has applied the log that far within the time. */
  reaches(index: number, timeoutMs: number): Promise<boolean> | true {
    if (this.state.applied.index >= index) return true;
    let isLate = false;
    const cancel = this.#host.after(timeoutMs, () => {
      isLate = true;
      this.#flushSoon();
    });
    return this.#when(() => this.state.applied.index >= index || (isLate ? false : undefined)).finally(
      cancel,
    );
  }

  #when<Answer>(check: () => Answer | undefined): Promise<Answer> {
    this.#flushSoon();
    return new Promise((resolve) =>
      this.#waiters.push(() => {
        const answer = check();
        if (answer !== undefined) resolve(answer);
        return answer !== undefined;
      }),
    );
  }

  get #isResting(): boolean {
    return this.#idleTicks > BUSY_TICKS[this.raft.leader ? "leader" : "follower"];
  }

  #tickAfter(ms: number): void {
    this.#cancelTick();
    this.#cancelTick = this.#host.after(ms, () => {
      if (this.#hasFailed) return;
      this.#idleTicks = this.raft.leaderName ? this.#idleTicks + 1 : 0;
      this.leaderlessTicks = this.raft.leaderName ? 0 : this.leaderlessTicks + 1;
      this.raft.tick();
      this.#flush();
      this.#tickAfter(this.#isResting ? RESTING_TICK_MS : TICK_MS);
    });
  }

  #flushSoon(): void {
    if (this.#isFlushDue) return;
    this.#isFlushDue = true;
    this.#host.after(0, () => {
      this.#isFlushDue = false;
      this.#flush();
    });
  }

  #flush(): void {
    try {
      if (!this.#hasFailed) {
        this.#applyCommitted();
        this.#saveAndSend();
      }
    } catch (error) {
      this.#fail(error);
    }
    this.#callWaiters();
    if (this.raft.needsSnapshotFrom && !this.#isFetching)
      void this.#fetchSnapshot(this.raft.needsSnapshotFrom);
    this.raft.needsSnapshotFrom = undefined;
  }

  /** The state's changes need no sync of their own, as the log can redo them. They go with the log's next. */
  #saveAndSend(): void {
    const { now, onceDurable } = this.raft.takeOutput();
    for (const [to, message] of now) this.#send(to, message);
    if (this.#store.stage(this.raft)) {
      const { last } = this.raft.log;
      this.#durable = this.#overlay.commit().then(() => {
        this.raft.stored(last);
        if (this.raft.commit > this.state.applied.index) this.#flushSoon();
      });
    }
    this.#durable.then(
      () => {
        for (const [to, message] of onceDurable) this.#send(to, message);
      },
      (error) => this.#fail(error),
    );
  }

  #applyCommitted(): void {
    const { log, commit, leader } = this.raft;
    for (let index = this.state.applied.index + 1; index <= commit; index++) {
      const { term, command } = log.at(index) ?? missing(index);
      const result = command ? this.#apply(this.state, command, index) : null;
      this.state.noteApplied({ index, term });
      const proposal = this.#proposals.get(index);
      proposal?.settle(proposal.term === term ? result : null);
      this.#proposals.delete(index);
    }
    if (!leader) this.#abandonProposals();

    // A node that is fetching a snapshot will need what follows it, so there is more room meanwhile.
    const room = this.state.views.size > 0 ? 8 : 1;
    const { keptEntries, keptCharacters } = this.#limits;
    while (
      log.base.index < commit &&
      (commit - log.base.index > room * keptEntries || log.characters > room * keptCharacters)
    ) {
      const index = log.base.index + 1;
      log.compact({ index, term: log.termAt(index) ?? missing(index) });
    }
  }

  async #fetchSnapshot(sender: string): Promise<void> {
    this.#isFetching = true;
    await this.#snapshots
      .fetch(sender, (at, adopt) => {
        if (at.index <= this.raft.commit || this.raft.leader) return;
        this.raft.restore(at);
        adopt(at);
        this.restores++;
        // Now, so that the log's new start is in the same write as the state.
        this.#flush();
      })
      .catch(ifUnanswered)
      .catch((error) => this.#fail(error));
    this.#isFetching = false;
  }

  #abandonProposals(): void {
    for (const { settle } of this.#proposals.values()) settle(null);
    this.#proposals.clear();
  }

  /** A node that cannot store must not take part: it falls silent, and the others carry on. */
  #fail(error: unknown): void {
    if (!this.#hasFailed) this.#host.report(error);
    this.#hasFailed = true;
    this.raft.follow(undefined);
    this.#abandonProposals();
    this.#callWaiters();
  }

  #callWaiters(): void {
    this.#waiters = this.#waiters.filter((isDone) => !isDone());
  }
}

function missing(index: number): never {
  throw new Error(`Entry ${index} is committed, but is not in the log`);
}
