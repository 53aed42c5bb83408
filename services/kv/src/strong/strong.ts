// The strong buckets, on any node. The founders are the Raft group, and any other node passes its calls to one of them.
// Concurrent writes share an entry of the log, and concurrent reads share one question to the leader.
import { batched } from "@casebook/platform/flow";
import { Group } from "@casebook/raft";
import { type Host, procedure, Unanswered } from "@casebook/simulation";
import type { Engine } from "@casebook/storage";
import { commandFor, machine, type Result, read, type Write } from "./machine.ts";

/** Longer than a member takes to give up. */
const PASS_ON_MS = 5000;

type Found = ReturnType<typeof read>;

interface Setting {
  members: string[];
  life: number;
  isAlive(name: string): boolean;
}

export class Strong {
  readonly group: Group<Result[]> | undefined;
  readonly #member: () => string;
  readonly #read: (member: string, key: string) => Promise<Found>;
  readonly #write: (member: string, write: Write) => Promise<Result>;

  /** Only a member has an engine. */
  constructor(host: Host, engine: Engine | undefined, { members, life, isAlive }: Setting) {
    const group = engine && new Group(host, engine, members, machine());
    const propose = group?.session(host.name, life);
    const notHere = () => Promise.reject(new Unanswered("This node is not a member"));

    const readAll = batched(async (keys: string[]) => {
      const state = await (group?.latest() ?? notHere());
      return keys.map((key) => read(state, key));
    });
    const writeAll = batched(
      (writes: Write[]) => propose?.(commandFor(writes, host.name, host.nowMs())) ?? notHere(),
      {
        maxWeight: 2 ** 20,
        weigh: ({ value }) => 500 + (value?.length ?? 0),
        maxWaiting: 2000,
      },
    );
    this.group = group;
    this.#read = procedure(host, "strong.read", PASS_ON_MS, readAll);
    this.#write = procedure(host, "strong.write", PASS_ON_MS, writeAll);

    let turn = 0;
    this.#member = () => {
      const live = group ? [host.name] : members.filter(isAlive);
      const member = live[turn++ % live.length];
      if (!member) throw new Unanswered("No majority can be reached.", false);
      return member;
    };
  }

  async read(key: string): Promise<Found> {
    return this.#read(this.#member(), key);
  }

  async write(write: Write): Promise<Result> {
    return this.#write(this.#member(), write);
  }

  /** What this node has applied, which may be out of date. It asks no one. */
  peek(key: string): string | null {
    return this.group ? read(this.group.member.state, key).value : null;
  }
}
