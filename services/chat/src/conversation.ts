// The rules of a conversation, with no I/O: commands go in, and runs of numbered entries come out, each with
// its audience. A command that is refused changes nothing.
import { invalid, Problem } from "@casebook/platform/api";
import type { Entry } from "./api.ts";

const MAX_MEMBERS = 10_000;

/** A stranger cannot tell a conversation from none. */
export const NOT_A_MEMBER = new Problem(404, "You are in no conversation with this ID.");
const NO_SUCH_MESSAGE = new Problem(404, "This conversation has no such message.");

export type Command = { conversationId: string; userId: string; clientId?: string; seq?: number } & (
  | { type: "send"; clientId: string; text: string }
  | { type: "edit"; seq: number; text: string }
  | { type: "delete" | "delivered" | "read"; seq: number }
  | { type: "join" | "leave"; members: string[] }
);

/** What Postgres knows that bears on one command. */
export interface Facts {
  /** In a large group: the members among the users that the command names, its own included. */
  members: string[] | null;
  /** The `seq` that this `clientId` got before. */
  first: number | null;
  target: { userId: string; deleted: boolean } | null;
  /** How far the user had marked, and who wrote the messages from there on. */
  marks: { delivered: number; read: number; authors: string[] } | null;
}

export type Head = {
  id: string;
  ownerId: string | null;
  large: boolean;
  size: number;
  version: number;
  seq: number;
  activeAt: string;
};

/** Entries of one conversation that go to the same users, and so share one pointer in each inbox. */
export interface Run {
  conversationId: string;
  entries: Entry[];
  /** Of the last entry; 0 for a receipt. */
  version: number;
  inboxes: string[];
  /** Whether those users go on to read the conversation's log. */
  follow: boolean;
  /** Whether it is also for those who read the log already. */
  followed: boolean;
}

export class Conversation {
  readonly head: Head;
  readonly runs: Run[] = [];
  /** The marks that have moved, by user. */
  readonly marks = new Map<string, { delivered: number; read: number }>();
  /** Who has joined, and at which `seq`; null for one who has left. */
  readonly moves = new Map<string, number | null>();
  readonly #maxSmall: number;
  #small: string[];
  // The facts date from before the batch. These hold what it has done since.
  readonly #firsts = new Map<string, number>();
  readonly #deleted = new Set<number>();
  #open: Run | undefined;

  /** `members` is everyone in a small group, and no one in a large one. */
  constructor(head: Head, members: string[], maxSmall: number) {
    this.head = head;
    this.#small = members;
    this.#maxSmall = maxSmall;
  }

  /** Returns the `seq` of the message concerned, or 0. */
  apply(command: Command, facts: Facts): number {
    const name = command.clientId && `${command.type} ${command.userId} ${command.clientId}`;
    const first = name && (facts.first ?? this.#firsts.get(name));
    if (first) return first;
    if (!this.#has(command.userId, facts)) throw NOT_A_MEMBER;
    const seq = this.#perform(command, facts);
    if (name && seq) this.#firsts.set(name, seq);
    return seq;
  }

  /** Adds users with no check of who asks: the first members have no one to add them. */
  admit(userId: string, members: string[]): void {
    const { head } = this;
    if (head.size + members.length > MAX_MEMBERS)
      throw invalid("members", "would take the group past its limit of 10,000", 409);
    head.size += members.length;
    for (const member of members) this.moves.set(member, head.seq);

    const followed = head.large;
    const inboxes = [...this.#small, ...members];
    head.large ||= head.size > this.#maxSmall;
    this.#small = head.large ? [] : inboxes;
    this.#begin({ type: "join", ...this.#next(userId), members }, inboxes, head.large, followed);
    this.#open = undefined;
  }

  #perform(command: Command, facts: Facts): number {
    const { userId, clientId } = command;
    switch (command.type) {
      case "send": {
        const [seq, { clientId, text }] = [++this.head.seq, command];
        this.#append({ type: "message", ...this.#next(userId), seq, clientId, text });
        return seq;
      }
      case "edit":
        if (this.#isDeleted(command.seq, userId, facts)) throw new Problem(410, "This message was deleted.");
        this.#append({ type: "edit", ...this.#next(userId), seq: command.seq, clientId, text: command.text });
        return command.seq;
      case "delete":
        if (this.#isDeleted(command.seq, userId, facts)) return command.seq;
        this.#deleted.add(command.seq);
        this.#append({ type: "delete", ...this.#next(userId), seq: command.seq });
        return command.seq;
      case "delivered":
      case "read":
        this.#mark(userId, command.type, command.seq, facts);
        return 0;
      default:
        this.#move(userId, command.type, command.members, facts);
        return 0;
    }
  }

  #has(userId: string, facts: Facts): boolean {
    const move = this.moves.get(userId);
    return move === undefined ? (facts.members ?? this.#small).includes(userId) : move !== null;
  }

  #isDeleted(seq: number, userId: string, { target }: Facts): boolean {
    if (!target) throw NO_SUCH_MESSAGE;
    if (target.userId !== userId) throw new Problem(403, "Only its sender may change a message.");
    return target.deleted || this.#deleted.has(seq);
  }

  #move(userId: string, type: "join" | "leave", named: string[], facts: Facts): void {
    if (!this.head.ownerId) throw new Problem(409, "A one-to-one conversation keeps its two members.");
    if (type === "leave" && userId !== this.head.ownerId && named.some((member) => member !== userId))
      throw new Problem(403, "Only whoever started a group may remove others from it.");
    const members = [...new Set(named)].filter((member) => this.#has(member, facts) === (type === "leave"));
    if (members.length === 0) return;
    if (type === "join") return void this.admit(userId, members);

    // Those who leave are told so through their inboxes, and that is the last they hear.
    const inboxes = this.head.large ? members : this.#small;
    this.head.size -= members.length;
    this.#small = this.#small.filter((member) => !members.includes(member));
    for (const member of members) {
      this.moves.set(member, null);
      this.marks.delete(member);
    }
    this.#begin({ type, ...this.#next(userId), members }, inboxes, false, this.head.large);
    this.#open = undefined;
  }

  /** A receipt goes to the authors of what it covers, in a small group, and a read to the reader's devices. */
  #mark(userId: string, type: "delivered" | "read", seq: number, facts: Facts): void {
    if (seq > this.head.seq) throw NO_SUCH_MESSAGE;
    const joined = this.moves.get(userId);
    const before =
      this.marks.get(userId) ??
      (typeof joined === "number" ? { delivered: joined, read: joined } : facts.marks);
    if (!before || seq <= before[type]) return;
    const marks = { delivered: Math.max(before.delivered, seq), read: type === "read" ? seq : before.read };
    this.marks.set(userId, marks);

    const inboxes = this.#small.filter(
      (member) => member !== userId && facts.marks?.authors.includes(member),
    );
    if (type === "read") inboxes.push(userId);
    if (inboxes.length === 0) return;
    this.#begin({ type: "receipt", conversationId: this.head.id, userId, ...marks }, inboxes, false, false);
  }

  #next(userId: string) {
    return { conversationId: this.head.id, version: ++this.head.version, userId, at: this.head.activeAt };
  }

  #append(entry: Entry): void {
    if (this.#open) {
      this.#open.entries.push(entry);
      this.#open.version++;
    } else this.#open = this.#begin(entry, this.#small, false, this.head.large);
  }

  #begin(entry: Entry, inboxes: string[], follow: boolean, followed: boolean): Run {
    const version = entry.type === "receipt" ? 0 : entry.version;
    const run = { conversationId: this.head.id, entries: [entry], version, inboxes, follow, followed };
    this.runs.push(run);
    return run;
  }
}
