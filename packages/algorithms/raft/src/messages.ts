// What nodes say to each other: figure 2 of the paper, with pre-votes, and rounds for linearizable reads.

export interface Entry {
  term: number;
  /** Empty for the entry with which a leader opens its term. */
  command: string;
}

/** An entry's index and term, which identify it and everything before it. */
export interface Position {
  index: number;
  term: number;
}

/** In a pre-vote, and in a yes to one, `term` is the term that the candidate would stand in. */
export type Message = { term: number } & (
  | { type: "vote"; isPreVote: boolean; last: Position }
  | { type: "voted"; isPreVote: boolean; granted: boolean }
  | { type: "append"; round: number; before: Position; entries: Entry[]; commit: number }
  /** The entries that the follower needs are compacted away, up to `index`. */
  | { type: "snapshot"; round: number; index: number }
  /** With `matches`, the follower's log is the leader's up to `index`. Without, that is where to try next. */
  | { type: "appended"; round: number; matches: boolean; index: number }
);

export type Of<Type extends Message["type"]> = Extract<Message, { type: Type }>;
export type Addressed = [to: string, message: Message];
