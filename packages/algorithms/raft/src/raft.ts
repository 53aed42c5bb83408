// Raft (Ongaro and Ousterhout, 2014), with no I/O: ticks and messages go in, and `takeOutput` says what to send. Whoever
// drives it must first make `term`, `votedFor` and the log durable. Section numbers are the paper's.
import { Leader } from "./leader.ts";
import type { Log } from "./log.ts";
import type { Addressed, Message, Of, Position } from "./messages.ts";

const HEARTBEAT_TICKS = 2;
/** A follower waits between this and twice this for its leader. */
export const ELECTION_TICKS = 6;
/** A leader that hears no majority for this long steps down, so that its clients are refused and not kept waiting. */
const LONELY_TICKS = 3 * ELECTION_TICKS;

export interface Saved {
  term: number;
  votedFor: string | null;
  log: Log;
  /** No less than this is known to be committed. */
  commit: number;
}

export class Raft {
  term: number;
  votedFor: string | null;
  readonly log: Log;
  commit: number;
  role: "follower" | "pre-candidate" | "candidate" | "leader" = "follower";
  leaderName: string | undefined;
  leader: Leader | undefined;
  /** Set when this node has fallen behind the start of the leader's log. */
  needsSnapshotFrom: string | undefined;
  readonly #name: string;
  readonly #peers: string[];
  readonly #random: () => number;
  readonly #votes = new Set<string>();
  #outbox: Addressed[] = [];
  #ticks = 0;
  #patience = 0;

  constructor(name: string, members: string[], saved: Saved, random: () => number) {
    this.#name = name;
    this.#peers = members.filter((member) => member !== name);
    this.#random = random;
    ({ term: this.term, votedFor: this.votedFor, log: this.log, commit: this.commit } = saved);
    this.#restartTimer();
  }

  tick(): void {
    this.#ticks++;
    this.leader?.tick();
    if (!this.leader) {
      if (this.#ticks >= this.#patience) this.#stand("pre-candidate");
    } else if (this.leader.lonelyTicks > LONELY_TICKS) this.follow(undefined);
    else if (this.#ticks % HEARTBEAT_TICKS === 0) this.leader.beginRound();
  }

  /** Where the command now stands in the log, or nothing if this node does not lead. It is not committed yet. */
  propose(command: string): Position | undefined {
    if (!this.leader) return undefined;
    this.log.append({ term: this.term, command });
    return this.log.last;
  }

  step(from: string, message: Message): void {
    // A pre-vote is only a question, so that a node which was cut off cannot depose a leader by its return.
    const isHypothetical =
      "isPreVote" in message && message.isPreVote && (message.type === "vote" || message.granted);
    if (message.term > this.term && !isHypothetical) {
      [this.term, this.votedFor] = [message.term, null];
      this.follow(undefined);
    }
    if (message.type === "vote") this.#vote(from, message);
    else if (message.type === "voted") this.#count(from, message);
    else if (message.type !== "appended") this.#obey(from, message);
    else if (message.term === this.term) this.leader?.hear(from, message);
    this.#advanceCommit();
  }

  /** The log is durable up to here. */
  stored(position: Position): void {
    if (this.leader && position.term === this.term)
      this.leader.stored = Math.max(this.leader.stored, position.index);
    this.#advanceCommit();
  }

  /** §7. The state machine now holds everything up to here, which must be past `commit`. */
  restore(snapshot: Position): void {
    // Its sender may have been deposed and have caught up since. A log never holds a term beyond the node's own.
    if (snapshot.term > this.term) {
      [this.term, this.votedFor] = [snapshot.term, null];
      this.follow(undefined);
    }
    this.log.compact(snapshot);
    this.commit = snapshot.index;
  }

  /** `now` may go at once: a leader can write to its disk while its followers write to theirs. */
  takeOutput(): { now: Addressed[]; onceDurable: Addressed[] } {
    const onceDurable = this.#outbox;
    this.#outbox = [];
    return { now: this.leader?.takeMessages(this.commit) ?? [], onceDurable };
  }

  #advanceCommit(): void {
    if (this.leader) this.commit = Math.max(this.commit, this.leader.commit);
  }

  /** §5.2. Random, so that one node usually stands before the others, and votes are seldom split. */
  #restartTimer(): void {
    this.#ticks = 0;
    this.#patience = ELECTION_TICKS + Math.floor(this.#random() * ELECTION_TICKS);
  }

  follow(leaderName: string | undefined): void {
    if (leaderName || this.leader) this.#restartTimer();
    [this.role, this.leaderName, this.leader] = ["follower", leaderName, undefined];
  }

  #stand(role: "pre-candidate" | "candidate"): void {
    [this.role, this.leaderName] = [role, undefined];
    if (role === "candidate") [this.term, this.votedFor] = [this.term + 1, this.#name];
    this.#restartTimer();
    this.#votes.clear();
    const isPreVote = role === "pre-candidate";
    const term = this.term + Number(isPreVote);
    for (const peer of this.#peers)
      this.#outbox.push([peer, { type: "vote", term, isPreVote, last: this.log.last }]);
    this.#count(this.#name, { type: "voted", term, isPreVote, granted: true });
  }

  #vote(candidate: string, { term, isPreVote, last }: Of<"vote">): void {
    const hasLeader = this.leader || (this.leaderName && this.#ticks < ELECTION_TICKS);
    const isFree = isPreVote
      ? term > this.term && !hasLeader
      : term === this.term && (this.votedFor ?? candidate) === candidate;
    const granted = isFree && !this.log.isAheadOf(last);
    if (granted && !isPreVote) {
      this.votedFor = candidate;
      this.#restartTimer();
    }
    this.#outbox.push([candidate, { type: "voted", term: granted ? term : this.term, isPreVote, granted }]);
  }

  #count(voter: string, { term, isPreVote, granted }: Of<"voted">): void {
    const isAwaited =
      this.role === (isPreVote ? "pre-candidate" : "candidate") && term === this.term + Number(isPreVote);
    if (!isAwaited || !granted || 2 * this.#votes.add(voter).size <= this.#peers.length + 1) return;
    if (isPreVote) this.#stand("candidate");
    else
      [this.role, this.leaderName, this.leader] = [
        "leader",
        this.#name,
        new Leader(this.term, this.log, this.#peers),
      ];
  }

  #obey(leaderName: string, message: Of<"append" | "snapshot">): void {
    const answer = (matches: boolean, index: number) =>
      this.#outbox.push([
        leaderName,
        { type: "appended", term: this.term, round: message.round, matches, index },
      ]);
    // The answer tells a deposed leader of the new term. It confirms nothing, whoever leads by the time it arrives.
    if (message.term < this.term) {
      this.#outbox.push([leaderName, { type: "voted", term: this.term, isPreVote: false, granted: false }]);
      return;
    }
    this.follow(leaderName);

    if (message.type === "snapshot") {
      if (this.commit < message.index) this.needsSnapshotFrom = leaderName;
      answer(true, this.commit);
    } else if (this.log.holds(message.before)) {
      const matched = message.before.index + message.entries.length;
      this.log.merge(message.before.index, message.entries);
      // What lies beyond this request may be left from an earlier leader.
      this.commit = Math.max(this.commit, Math.min(message.commit, matched));
      answer(true, matched);
    } else answer(false, this.#whereToRetry(message.before.index));
  }

  /** Skips back over a whole term that conflicts, and not one entry at a time. */
  #whereToRetry(refused: number): number {
    const term = this.log.termAt(refused);
    let index = Math.min(refused, this.log.last.index + 1);
    while (index > this.commit + 1 && this.log.termAt(index - 1) === term) index--;
    return index;
  }
}
