// A job's temporary directory, and the list of its steps that are finished. A step is noted only once its files are
// whole, and those that it read go only after that, so a job can be killed at any moment and go on from the list.
import { createHash, randomInt } from "node:crypto";
import { appendFileSync, lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { hostname, uptime } from "node:os";
import { join } from "node:path";
import { isAlive } from "./files.ts";

/** The directory of a job: what it is, its seed, and the process that has it, or 0. */
const NAME = /^casebook-batch-([\da-f]{16})-(\d+)-(\d+)$/;
const VERSION = 1;
/** How long a job that was killed can be resumed. */
const KEEP_MS = 24 * 3_600_000;

export class Journal {
  readonly seed: number;
  readonly directory: string;
  /** Each is JSON, and is parsed only if it is asked for. */
  readonly #steps = new Map<string, string>();
  #hasSteps = false;

  /** `identity` is everything that the answer depends on. It takes over a killed job of the same, or removes it. */
  constructor(parent: string, identity: unknown, resume: boolean) {
    const id = createHash("sha256")
      .update(JSON.stringify([VERSION, hostname(), identity]))
      .digest("hex")
      .slice(0, 16);
    const named = (seed: number) => join(parent, `casebook-batch-${id}-${seed}-${process.pid}`);
    let seed: number | undefined;
    for (const name of readdirSync(parent)) {
      const [, itsId, itsSeed, pid] = NAME.exec(name) ?? [];
      const stats = itsId && lstatSync(join(parent, name), { throwIfNoEntry: false });
      if (!stats || stats.uid !== process.getuid?.() || isAlive(Number(pid))) continue;
      const ageMs = Date.now() - stats.mtimeMs;
      // Nothing is synced, so what was written before the machine last started cannot be trusted.
      if (itsId === id && resume && seed === undefined && ageMs < 1000 * uptime()) {
        seed = Number(itsSeed);
        renameSync(join(parent, name), named(seed));
      } else if (itsId === id || ageMs > KEEP_MS)
        rmSync(join(parent, name), { recursive: true, force: true });
    }
    this.seed = seed ?? randomInt(2 ** 31);
    this.directory = named(this.seed);
    if (seed === undefined) mkdirSync(this.directory, { mode: 0o700 });
    else this.#load();
  }

  get finishedBefore(): number {
    return this.#steps.size;
  }

  async step<T>(name: string, work: () => Promise<T>): Promise<T> {
    const saved = this.#steps.get(name);
    if (saved) return JSON.parse(saved);
    const result = await work();
    // A line counts once it is marked as whole, and the next starts afresh even if this one is cut short.
    appendFileSync(join(this.directory, "journal"), `\n${name}\t${JSON.stringify(result)}\t`);
    this.#hasSteps = true;
    return result;
  }

  /** Returns whether it was kept, which it is only if there is something to resume. */
  close(keep: boolean): boolean {
    if (keep && this.#hasSteps) renameSync(this.directory, this.directory.replace(/\d+$/, "0"));
    else rmSync(this.directory, { recursive: true, force: true });
    return keep && this.#hasSteps;
  }

  #load(): void {
    const text = readFileSync(join(this.directory, "journal"), { encoding: "utf8", flag: "a+" });
    for (const [, name = "", json = ""] of text.matchAll(/\n([^\t\n]+)\t([^\t\n]+)\t/g))
      this.#steps.set(name, json);
    this.#hasSteps = this.#steps.size > 0;
    // Files of steps that were under way would only take up room.
    const known = new Set(text.match(/[\da-f-]{36}/g)).add("journal");
    for (const file of readdirSync(this.directory)) if (!known.has(file)) rmSync(join(this.directory, file));
  }
}
