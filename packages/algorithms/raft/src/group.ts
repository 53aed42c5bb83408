// How any member uses its group (§8). A write goes to whoever leads, again and again until one answers, so it carries
// a number by which it is applied once. A read asks the leader how far to wait, and is then served from this node.
import { type Host, procedure, sleep, Unanswered } from "@casebook/simulation";
import type { Engine } from "@casebook/storage";
import { type Apply, type Limits, Member, TICK_MS } from "./member.ts";
import type { State } from "./state.ts";

/** Each try waits longer: the first should not outlast an election, and the last should outlast a slow disk. */
const TIMEOUTS_MS = [300, 600, 1200, 1200];
/** How long a call waits for there to be a leader, which is time for two elections. */
const PATIENCE_TICKS = 1500 / TICK_MS;

/** Who sent a command, and its place among theirs. */
type Serial = [session: string, life: number, number: number];

export class Group<Result> {
  readonly member: Member<Result | null>;
  readonly #host: Host;
  readonly #propose: (leader: string, command: string, timeoutMs: number) => Promise<Result | null>;
  readonly #readIndex: (leader: string, nothing: null, timeoutMs: number) => Promise<number | null>;

  /** A result must survive JSON, and not be null. */
  constructor(host: Host, engine: Engine, members: string[], apply: Apply<Result>, limits?: Partial<Limits>) {
    this.#host = host;
    this.member = new Member(host, engine, members, once(apply), limits);
    this.#propose = procedure(host, "raft.propose", 0, (command: string) => this.member.propose(command));
    this.#readIndex = procedure(host, "raft.read", 0, (_: null) => this.member.readIndex());
  }

  /** Returns the way to write, one command at a time. `life` must be greater than at this session's last start. */
  session(name: string, life: number): (command: string) => Promise<Result> {
    let number = 0;
    return (command) => {
      const numbered = `${JSON.stringify([name, life, ++number] satisfies Serial)}\n${command}`;
      return this.#askLeader((leader, timeoutMs) => this.#propose(leader, numbered, timeoutMs));
    };
  }

  /** The state, once it holds every write that was acknowledged before the call. */
  latest(): Promise<State> {
    return this.#askLeader(async (leader, timeoutMs) => {
      const index = await this.#readIndex(leader, null, timeoutMs);
      if (index === null) return null;
      if (await this.member.reaches(index, timeoutMs)) return this.member.state;
      throw new Unanswered("This node is behind");
    });
  }

  async #askLeader<Answer>(
    ask: (leader: string, timeoutMs: number) => Promise<Answer | null>,
  ): Promise<Answer> {
    this.member.wake();
    const timeouts = [...TIMEOUTS_MS];
    for (let waits = 0; timeouts[0] && waits < 2 * PATIENCE_TICKS; waits++) {
      const leader = this.member.raft.leaderName;
      // By now it is clear that this node is in a minority, and its callers need not wait.
      if (!leader && this.member.leaderlessTicks > PATIENCE_TICKS) break;
      try {
        const answer = leader === undefined ? null : await ask(leader, timeouts[0]);
        if (answer !== null) return answer;
      } catch (error) {
        if (!(error instanceof Unanswered)) throw error;
        if (error.mayHaveRun) timeouts.shift();
      }
      await sleep(this.#host, TICK_MS / 2);
    }
    throw new Unanswered("No majority can be reached.");
  }
}

/** The state keeps each session's latest number and result. A repeat gets that result, and a straggler is passed over. */
function once<Result>(apply: Apply<Result>): Apply<Result | null> {
  return (state, numbered, index) => {
    const cut = numbered.indexOf("\n");
    const [session, life, number]: Serial = JSON.parse(numbered.slice(0, cut));
    const key = `session/${session}`;
    const last: [number, number, Result | null] = JSON.parse(state.get(key) ?? "[0,0,null]");
    const order = life - last[0] || number - last[1];
    if (order <= 0) return order === 0 ? last[2] : null;
    const result = apply(state, numbered.slice(cut + 1), index);
    state.set(key, JSON.stringify([life, number, result]));
    return result;
  };
}
