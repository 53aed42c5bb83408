// The data directory, and what must be the same at every start: ports, secrets, and which servers are in use.
import { randomBytes } from "node:crypto";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Fixable } from "@casebook/platform/flow";
import { freePort, isFree } from "@casebook/platform/servers/ports";
import { z } from "zod";

const STATE_FILE = "casebook.json";
/** Everything that Casebook keeps in the directory. `reset` deletes these and nothing else. */
const CONTENTS = [
  "postgres",
  "redis",
  "streams",
  "kafka",
  "cluster",
  "blobs",
  "kv",
  "bundle",
  "logs",
  "secrets",
] as const;

const eventLog = z.enum(["kafka", "cluster", "redis", "outside"]).optional();
const state = z.object({
  version: z.literal(1),
  ports: z.record(z.string(), z.int()),
  events: eventLog,
  /** The log of an outside database, if there is a private one too. Neither's events may be handled against the other. */
  guestEvents: eventLog,
  /** Where the files are that the private database knows of. Unless it says otherwise, in the directory. */
  blobs: z.enum(["directory", "cluster", "outside"]).optional(),
  cluster: z.boolean().optional(),
  seeded: z.array(z.string()),
});
type State = z.infer<typeof state>;

const isRoot = process.getuid?.() === 0;

export class Home {
  readonly directory: string;

  constructor(env = process.env) {
    // Under root, Postgres runs as another user, who cannot reach root's home directory.
    const parent = isRoot ? "/var/lib" : env.XDG_DATA_HOME || join(homedir(), ".local", "share");
    // npm runs scripts in the checkout, and says in INIT_CWD where the person really is.
    this.directory = resolve(env.INIT_CWD ?? "", env.CASEBOOK_HOME || join(parent, "casebook"));
  }

  path(name: (typeof CONTENTS)[number] | typeof STATE_FILE | "launcher.json", ...rest: string[]): string {
    return join(this.directory, name, ...rest);
  }

  logFile(name: string): string {
    return this.path("logs", `${name}.log`);
  }

  get exists(): boolean {
    return existsSync(this.path(STATE_FILE));
  }

  /** Whether the stack is on an outside database, in a directory that has a private one with its own events and files. */
  get hasGuest(): boolean {
    return Boolean(process.env.DATABASE_URL) && existsSync(this.path("postgres"));
  }

  create(): void {
    const foreign = this.exists ? undefined : CONTENTS.find((name) => existsSync(this.path(name)));
    if (foreign)
      throw new Fixable(`${this.path(foreign)} is not Casebook's: set CASEBOOK_HOME to an empty directory.`);
    try {
      mkdirSync(this.directory, { recursive: true });
      if (isRoot) chmodSync(this.directory, statSync(this.directory).mode | 0o011);
      if (!this.exists) this.#write({ version: 1, ports: {}, seeded: [] });
      for (const name of ["logs", "secrets"] as const)
        mkdirSync(this.path(name), { recursive: true, mode: 0o700 });
    } catch (cause) {
      throw new Fixable(
        `${this.directory} cannot be written to: set CASEBOOK_HOME to a directory that can.`,
        { cause },
      );
    }
  }

  erase(): void {
    if (!this.exists) return;
    for (const name of [...CONTENTS, STATE_FILE] as const)
      rmSync(this.path(name), { recursive: true, force: true });
  }

  get state(): State {
    try {
      return state.parse(JSON.parse(readFileSync(this.path(STATE_FILE), "utf8")));
    } catch (cause) {
      throw new Fixable(
        `${this.path(STATE_FILE)} is damaged or from a later Casebook: restore it, or upgrade.`,
        { cause },
      );
    }
  }

  remember(changes: Partial<State>): void {
    this.#write({ ...this.state, ...changes });
  }

  /** Generated the first time it is asked for, and readable by the owner only. */
  secret(name: "postgres" | "redis" | "s3" | "tokens"): string {
    const file = this.path("secrets", name);
    if (!existsSync(file)) writeWhole(file, randomBytes(32).toString("hex"));
    return readFileSync(file, "utf8").trim();
  }

  /** The port that `name` had last time, or another if that one is taken now. */
  async port(name: string): Promise<number> {
    const last = this.state.ports[name];
    const { gateway, short } = this.state.ports;
    if (last && last !== gateway && last !== short && (await isFree(last))) return last;
    const port = await freePort(Object.values(this.state.ports));
    this.remember({ ports: { ...this.state.ports, [name]: port } });
    return port;
  }

  #write(next: State): void {
    writeWhole(this.path(STATE_FILE), `${JSON.stringify(next, null, 2)}\n`);
  }
}

/** After a crash the file is either as it was or as it was meant to be. */
export function writeWhole(file: string, text: string): void {
  writeFileSync(`${file}.new`, text, { mode: 0o600, flush: true });
  renameSync(`${file}.new`, file);
}
