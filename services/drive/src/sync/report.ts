// What a sync did, and what it could not do. Trouble with one path is noted and the rest go on.
import { getSystemErrorMap } from "node:util";
import { show } from "@casebook/estimate";
import { quoted } from "../paths.ts";

const PROGRESS_MS = 1000;
/** This machine cannot hold such a name, and trying again will not help. */
const UNSTORABLE = ["ENAMETOOLONG", "EILSEQ", "EINVAL"];

/** The code of an error from the operating system. */
export const codeOf = (error: unknown) =>
  error instanceof Error && "syscall" in error && "code" in error ? String(error.code) : undefined;

export function inWords(code: string): string {
  if (code === "ENOSPC" || code === "EDQUOT") return "the disk is full";
  return [...getSystemErrorMap().values()].find(([name]) => name === code)?.[1] ?? code;
}

export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;

export class Report {
  /** `bytes` are the sizes of the files, and `moved` those of the blocks that crossed the network for them. */
  readonly up = { files: 0, deleted: 0, bytes: 0, moved: 0 };
  readonly down = { files: 0, deleted: 0, bytes: 0, moved: 0 };
  readonly conflicts: string[] = [];
  /** By path: what sync leaves alone by design, and what it should have done and could not. */
  readonly skipped = new Map<string, string>();
  readonly failed = new Map<string, string>();
  /** On the wire, with metadata and HTTP. */
  traffic = { sent: 0, received: 0 };
  readonly say: (message: string) => void;
  #shownAt = performance.now();

  constructor(say: (message: string) => void) {
    this.say = say;
  }

  /** Notes an error from the operating system against a path, and throws any other. */
  blame(path: string, error: unknown): undefined {
    const code = codeOf(error);
    if (!code) throw error;
    if (UNSTORABLE.includes(code))
      this.skipped.set(path, `its name cannot be stored here (${inWords(code)})`);
    else this.failed.set(path, inWords(code));
  }

  progress(verb: string, done: number, total: number): void {
    if (performance.now() - this.#shownAt < PROGRESS_MS) return;
    this.#shownAt = performance.now();
    this.say(`${verb} ${show(done, "bytes")} of ${show(Math.max(done, total), "bytes")}`);
  }

  get isQuiet(): boolean {
    return [this.up, this.down].every(({ files, deleted }) => files + deleted === 0);
  }

  get saved(): number {
    return Math.max(0, this.up.bytes + this.down.bytes - this.up.moved - this.down.moved);
  }

  get notes(): string[] {
    return [
      ...this.conflicts.map((path) => `Conflict: this folder's version is now ${quoted(path)}.`),
      ...[...this.skipped].map(([path, why]) => `Skipped ${quoted(path)}: ${why}.`),
      ...[...this.failed].map(([path, why]) => `Not synced ${quoted(path)}: ${why}.`),
    ];
  }

  get summary(): string {
    const [up, down] = [this.up, this.down].map(
      ({ files, deleted }) => `${counted(files, "file")}, ${deleted.toLocaleString("en-US")} deleted`,
    );
    const [sent, received, saved] = [this.traffic.sent, this.traffic.received, this.saved].map((bytes) =>
      show(bytes, "bytes"),
    );
    return `Up: ${up}. Down: ${down}. Sent ${sent}, received ${received}, saved ${saved}.`;
  }
}
