// Every change to a conversation comes through here. Concurrent commands share one transaction, and one runs
// at a time, so a sender's commands take effect in the order they came. No one hears of any before the commit.
import { Problem } from "@casebook/platform/api";
import { afterCommit, type Db, isRefusal, type Queries, transaction } from "@casebook/platform/db";
import type { Outbox } from "@casebook/platform/events";
import { batched } from "@casebook/platform/flow";
import { missedTopic } from "./api.ts";
import { type Command, Conversation, NOT_A_MEMBER } from "./conversation.ts";
import { lock, lockAndLearn } from "./facts.ts";
import { type Hint, point } from "./inboxes.ts";
import { append, revise, seat } from "./log.ts";
import { missedIn } from "./missed.ts";

/** The most members for whom a message is worth a pointer each. */
const MAX_SMALL = 100;

export class Writer {
  /** Resolves after the commit, with the `seq` of the message concerned, or 0. */
  readonly write: (command: Command) => Promise<number>;
  readonly #outbox: Pick<Outbox, "add">;
  readonly #announce: (hints: Hint[]) => void;
  readonly #maxSmall: number;

  constructor(db: Db, outbox: Pick<Outbox, "add">, announce: (hints: Hint[]) => void, maxSmall = MAX_SMALL) {
    this.#outbox = outbox;
    this.#announce = announce;
    this.#maxSmall = maxSmall;
    this.write = batched((commands: Command[]) => transaction(db, (tx) => this.#apply(tx, commands)), {
      maxWeight: 1000,
      weigh: (command) =>
        1 +
        ("text" in command ? command.text.length / 200 : "members" in command ? command.members.length : 0),
      maxWaiting: 20_000,
      blamesAnItem: (error) => isRefusal(error) || (error instanceof Problem && error.status < 500),
    });
  }

  /** Gives a conversation that `tx` has just inserted its first members. */
  async found(tx: Queries, id: string, userId: string, members: string[]): Promise<void> {
    const created = (await lock(tx, { ids: [id] })).map((head) => new Conversation(head, [], this.#maxSmall));
    for (const conversation of created) conversation.admit(userId, members);
    await this.#save(tx, created);
  }

  async #apply(tx: Queries, commands: Command[]): Promise<(number | Error)[]> {
    const { heads, facts: known } = await lockAndLearn(tx, commands);
    const open = new Map<string, Conversation>();
    const results = commands.map((command, i) => {
      const [head, facts] = [heads.get(command.conversationId), known[i]];
      if (!head || !facts) return NOT_A_MEMBER;
      const conversation = open.get(head.id) ?? new Conversation(head, facts.everyone ?? [], this.#maxSmall);
      open.set(head.id, conversation);
      try {
        return conversation.apply(command, facts);
      } catch (error) {
        if (error instanceof Problem) return error;
        throw error;
      }
    });
    await this.#save(tx, [...open.values()]);
    return results;
  }

  async #save(tx: Queries, changed: Conversation[]): Promise<void> {
    const runs = changed.flatMap((conversation) => conversation.runs);
    const [, { hints, offline }] = await Promise.all([append(tx, changed), point(tx, runs)]);
    await revise(tx, changed);
    await seat(tx, changed);
    await this.#outbox.add(tx, missedTopic, missedIn(runs, offline));
    if (hints.length > 0) afterCommit(tx, () => this.#announce(hints));
  }
}
