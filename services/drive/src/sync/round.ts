// What the steps of one round of sync share.
import type { Namespace } from "../api.ts";
import { type Disk, Moved, Taken } from "./disk.ts";
import type { fileReader } from "./read.ts";
import type { Remote } from "./remote.ts";
import { codeOf, type Report } from "./report.ts";
import type { State } from "./state.ts";

/** Go ahead, bring the files back on the side that lost them, or leave both sides as they are for now. */
export type Answer = "delete" | "keep" | "wait";

export interface Round {
  root: string;
  namespace: Namespace;
  remote: Remote;
  state: State;
  disk: Disk;
  report: Report;
  read: ReturnType<typeof fileReader>;
  /** How many files were agreed on when the round began. */
  files: number;
  /** The server has refused a commit for a block that it lacks, so even those of its own versions are asked about. */
  doubtsBlocks: boolean;
  /** Asks about a mass delete. */
  confirm(where: "here" | "on the server", paths: string[]): Promise<Answer>;
  /** Saves the state, if it has not been for a while. */
  checkpoint(): void;
  /** Set when another round could do more. */
  again: boolean;
}

/** Notes why a path could not be dealt with. An error that is not about the path is thrown on. */
export function putOff(round: Round, path: string, error: unknown): undefined {
  const { report } = round;
  if (error instanceof Taken || codeOf(error) === "EEXIST") {
    // The next scan shows it, unless it is there under another spelling.
    report.skipped.set(path, "its name is taken here, by one that this disk cannot tell from it");
  } else if (
    error instanceof Moved ||
    ["ENOENT", "ENOTDIR", "ELOOP", "ENOTEMPTY"].includes(codeOf(error) ?? "")
  ) {
    report.failed.set(path, "it keeps changing");
  } else return report.blame(path, error);
  round.again = true;
}
