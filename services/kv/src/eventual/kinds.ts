// The kinds of value, and what can be done to each. A state travels and is stored as JSON, which is the same text on
// every replica that has seen the same writes.
import {
  addMember,
  addTo,
  advance,
  balanceOf,
  type Counter,
  type Dotted,
  discard,
  type HybridClock,
  hasSeen,
  join,
  membersOf,
  mergeCounters,
  mergeDotted,
  mergeRegisters,
  overwrite,
  type Register,
  removeMember,
  totalOf,
  type Vector,
} from "@casebook/replication";

export const KINDS = ["value", "tally", "counter", "register", "set"] as const;
export type Kind = (typeof KINDS)[number];

export const MAX_SIBLINGS = 16;
const MAX_SIBLING_CHARACTERS = 4 * 2 ** 20;
const MAX_MEMBERS = 1000;
/** Even with every replica at this limit by itself, the sum is exact. */
const MAX_COUNT = 2 ** 49;

/** A context is the vector that the client read. Without one, a removal takes whatever a read finds now. */
export type Edit =
  | { type: "put"; value: string; context: Vector }
  | { type: "delete"; context?: Vector }
  | { type: "tally" | "count"; by: number }
  | { type: "assign"; value: string }
  | { type: "update"; add: string[]; remove: string[]; context?: Vector };

/** Whether the edit must know of the writes that were acknowledged before it. */
export const needsRead = (edit: Edit) =>
  edit.type === "assign" || edit.type === "update" || (edit.type === "delete" && !edit.context);

// These are trusted: nothing but this file writes a state.
const dotted = (state?: string): Dotted<string> => (state ? JSON.parse(state) : { seen: [], items: [] });
const tally = (state?: string): Vector => (state ? JSON.parse(state) : []);
const counter = (state?: string): Counter => (state ? JSON.parse(state) : { up: [], down: [] });
const register = (state?: string): Register =>
  state ? JSON.parse(state) : { at: [0, 0, ""], value: "null" };

const MERGES: Record<Kind, (a: string, b: string) => unknown> = {
  value: (a, b) => mergeDotted(dotted(a), dotted(b)),
  set: (a, b) => mergeDotted(dotted(a), dotted(b)),
  tally: (a, b) => join(tally(a), tally(b)),
  counter: (a, b) => mergeCounters(counter(a), counter(b)),
  register: (a, b) => mergeRegisters(register(a), register(b)),
};

export function merge(kind: Kind, a: string | undefined, b: string | undefined): string | undefined {
  return a && b && a !== b ? JSON.stringify(MERGES[kind](a, b)) : (a ?? b);
}

/** What a client is shown. Siblings and a register's value are JSON themselves. */
export const shown = {
  members(state?: string) {
    const parsed = dotted(state);
    return { members: membersOf(parsed), context: parsed.seen };
  },
  tally: (state?: string) => totalOf(tally(state)),
  counter: (state?: string) => balanceOf(counter(state)),
  register: (state?: string) => register(state).value,
};

export type Outcome = { state: string } | { refusal: string; status: number };

const made = (state: unknown, refusal?: string | false): Outcome =>
  refusal ? { refusal, status: 409 } : { state: JSON.stringify(state) };

/** The state after an edit by `writer`, on a replica that holds all that this writer has done to the key. */
export function edited(state: string | undefined, edit: Edit, writer: string, clock: HybridClock): Outcome {
  switch (edit.type) {
    case "put": {
      const next = overwrite(dotted(state), edit.context, writer, edit.value);
      const size = next.items.reduce((sum, item) => sum + item[2].length, 0);
      const isCrowded =
        next.items.length > MAX_SIBLINGS || (next.items.length > 1 && size > MAX_SIBLING_CHARACTERS);
      return made(
        next,
        isCrowded && "This key has too many siblings: read it, and put with the context that you get.",
      );
    }
    case "delete":
      return made(discard(dotted(state), edit.context ?? dotted(state).seen));
    case "tally": {
      const next = advance(tally(state), writer, edit.by);
      return made(next, totalOf(next) > MAX_COUNT && "This tally is at its limit.");
    }
    case "count": {
      const next = addTo(counter(state), writer, edit.by);
      return made(next, totalOf(next.up) + totalOf(next.down) > MAX_COUNT && "This counter is at its limit.");
    }
    case "assign":
      return made({ at: clock.next(register(state).at), value: edit.value } satisfies Register);
    case "update": {
      let set = dotted(state);
      // An addition that has not reached this replica could not be removed, and would turn up later.
      if (edit.remove.length > 0 && !hasSeen(set.seen, edit.context ?? []))
        return { refusal: "The replicas that can be reached are behind this context.", status: 503 };
      for (const member of edit.remove) set = removeMember(set, member, edit.context);
      for (const member of edit.add) set = addMember(set, writer, member);
      const isFull = edit.add.length > 0 && set.items.length > MAX_MEMBERS;
      return made(set, isFull && `A set holds at most ${MAX_MEMBERS} members.`);
    }
  }
}
