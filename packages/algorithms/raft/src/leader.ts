// What a node knows and does only while it leads: how far each follower has come, and so what is committed.
import type { Log } from "./log.ts";
import type { Addressed, Entry, Message, Of } from "./messages.ts";

/** Entries go out without waiting for answers, but only this many ahead of them. */
const WINDOW = 32;
const CHARACTERS_IN_A_MESSAGE = 2 ** 20;

interface Follower {
  next: number;
  match: number;
  /** The latest round that it has answered. */
  round: number;
  isDue: boolean;
  silentTicks: number;
}

export class Leader {
  /** The entry that opened this term. */
  readonly firstIndex: number;
  readonly followers: Map<string, Follower>;
  /** How much of its own log is durable. It counts towards a majority like any other. */
  stored = 0;
  readonly #term: number;
  readonly #log: Log;
  #round = 0;

  constructor(term: number, log: Log, peers: string[]) {
    this.#term = term;
    this.#log = log;
    // Until one of its own entries is committed, a leader does not know what is (§8).
    log.append({ term, command: "" });
    this.firstIndex = log.last.index;
    const fresh = { next: this.firstIndex, match: 0, round: 0, isDue: true, silentTicks: 0 };
    this.followers = new Map(peers.map((peer) => [peer, { ...fresh }]));
  }

  /**
   * §5.4.2. An entry of an earlier term can be on a majority and still be overwritten, so copies are counted only for
   * this term's. Those before are committed along with it.
   */
  get commit(): number {
    const index = this.#byMajority(this.stored, ({ match }) => match);
    return index >= this.firstIndex ? index : 0;
  }

  /** No other leader had been elected when this round began. */
  get confirmedRound(): number {
    return this.#byMajority(this.#round, ({ round }) => round);
  }

  /** For how long it has not heard from a majority. */
  get lonelyTicks(): number {
    return -this.#byMajority(0, ({ silentTicks }) => -silentTicks);
  }

  /** Sends everyone a heartbeat, and returns its number. */
  beginRound(): number {
    for (const follower of this.followers.values()) follower.isDue = true;
    return ++this.#round;
  }

  tick(): void {
    for (const follower of this.followers.values()) follower.silentTicks++;
  }

  hear(from: string, { round, matches, index }: Of<"appended">): void {
    const follower = this.followers.get(from);
    if (!follower) return;
    follower.silentTicks = 0;
    follower.round = Math.max(follower.round, round);
    if (matches) {
      follower.match = Math.max(follower.match, index);
      follower.next = Math.max(follower.next, index + 1);
    } else if (index < follower.next) {
      follower.next = index;
      follower.isDue = true;
    }
  }

  /** One message for each follower that is due one, with all the entries that have gathered. */
  takeMessages(commit: number): Addressed[] {
    return [...this.followers].flatMap(([name, follower]): Addressed[] => {
      const message = this.#messageFor(follower, commit);
      follower.isDue = false;
      return message ? [[name, message]] : [];
    });
  }

  #messageFor(follower: Follower, commit: number): Message | undefined {
    const [term, round, index] = [this.#term, this.#round, follower.next - 1];
    const termBefore = this.#log.termAt(index);
    if (termBefore === undefined)
      return follower.isDue ? { type: "snapshot", term, round, index: this.#log.base.index } : undefined;

    const entries: Entry[] = [];
    for (
      let size = 0;
      follower.next <= follower.match + WINDOW && size < CHARACTERS_IN_A_MESSAGE;
      follower.next++
    ) {
      const entry = this.#log.at(follower.next);
      if (!entry) break;
      entries.push(entry);
      size += entry.command.length;
    }
    if (entries.length === 0 && !follower.isDue) return undefined;
    return { type: "append", term, round, before: { index, term: termBefore }, entries, commit };
  }

  /** The greatest value that a majority has reached. */
  #byMajority(own: number, measure: (follower: Follower) => number): number {
    const values = [own, ...Array.from(this.followers.values(), measure)].sort((a, b) => b - a);
    return values[values.length >> 1] ?? 0;
  }
}
