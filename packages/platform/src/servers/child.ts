// A private child process: restarted when it crashes, and never outliving its parent, even one that was
// killed with -9.
import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { Fixable, until } from "../flow/index.ts";
import type { Installing } from "./programs.ts";

/**
 * The tether. A subshell waits on a pipe from the parent, which the kernel closes however the parent ends,
 * and then signals the program. The program takes over the shell's own process, so the pid is its own.
 */
const TETHER = `
  signal=$1; shift
  exec 3<&0
  ( read -r _ <&3; kill -s "$signal" $$; kill -s CONT $$ ) >/dev/null 2>&1 &
  exec "$@" </dev/null 3<&-
`;
const START_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 20_000;
const MAX_BACKOFF_MS = 10_000;

interface Spec {
  name: string;
  command: string[];
  logFile: string;
  isReady(): Promise<boolean>;
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  user?: { uid: number; gid: number };
  stopSignal?: "TERM" | "INT";
}

/** Where a private server keeps its files, and how it is reached. */
export interface Place extends Installing {
  directory: string;
  logFile: string;
  port: number;
}

/** A backing server, with the address that its clients use. */
export interface Server {
  url: string;
  child: Child;
}

/** The place of one of a cluster's nodes, with the port on which the others reach it. */
export interface Node extends Place {
  name: string;
  peerPort: number;
}

export interface Cluster {
  url: string;
  nodes: (Server & { role?(): Promise<"primary" | "replica"> })[];
  /** Call it once every node has started. */
  form?(): Promise<void>;
}

/** The last line of a program's output that is not part of a stack trace. */
const lastWords = (output: string) =>
  output.split("\n").findLast((line) => /^(?!Node\.js v)[^\s}]/.test(line));

export const setupFailed = (name: string) => (error: { stderr?: string; shortMessage: string }) => {
  throw new Fixable(
    `${name} could not set up its directory: ${lastWords(error.stderr ?? "") ?? error.shortMessage}`,
  );
};

export class Child {
  readonly name: string;
  /** Told of each new process, and of each crash. */
  onChange: (crashed: boolean) => void = () => {};
  readonly #spec: Spec;
  #process: ChildProcess | undefined;
  #exited = Promise.resolve();
  #supervised = false;
  #backoffMs = 0;
  #restart: NodeJS.Timeout | undefined;

  constructor(spec: Spec) {
    this.name = spec.name;
    this.#spec = spec;
  }

  get pid(): number | undefined {
    return this.#process?.pid;
  }

  /** Resolves once the program is ready. From then on it is restarted whenever it exits. */
  async start(): Promise<void> {
    this.#spawn();
    const isReady = () => {
      if (this.#process) return this.isReady();
      const lastLine = lastWords(readFileSync(this.#spec.logFile, "utf8"));
      throw new Fixable(`${this.name} did not start (see ${this.#spec.logFile}): ${lastLine}`);
    };
    await until(`${this.name} to start (see ${this.#spec.logFile})`, isReady, START_TIMEOUT_MS);
    this.#supervised = true;
  }

  isReady(): Promise<boolean> {
    return this.#spec.isReady().catch(() => false);
  }

  /** Asks the program to stop, and kills it if it does not. */
  async stop(): Promise<void> {
    this.#supervised = false;
    clearTimeout(this.#restart);
    this.#process?.stdin?.end();
    const impatience = setTimeout(() => this.#process?.kill("SIGKILL"), STOP_TIMEOUT_MS);
    await this.#exited;
    clearTimeout(impatience);
  }

  #spawn(): void {
    const { command, logFile, env, cwd = "/", user, stopSignal = "TERM" } = this.#spec;
    const log = openSync(logFile, "a", 0o600);
    // Detached, so that Ctrl-C reaches the parent alone, which then stops its children in order.
    const child = spawn("/bin/sh", ["-c", TETHER, "casebook-tether", stopSignal, ...command], {
      stdio: ["pipe", log, log],
      detached: true,
      env,
      cwd,
      ...user,
    });
    closeSync(log);
    const startedAt = performance.now();
    this.#process = child;
    this.#exited = new Promise<void>((resolve) => {
      child.once("exit", () => resolve()).on("error", () => resolve());
    }).then(() => {
      this.#process = undefined;
      if (!this.#supervised) return;
      const wasSteady = performance.now() - startedAt > MAX_BACKOFF_MS;
      this.#backoffMs = wasSteady ? 100 : Math.min(2 * this.#backoffMs + 100, MAX_BACKOFF_MS);
      this.#restart = setTimeout(() => this.#spawn(), this.#backoffMs);
      this.onChange(true);
    });
    this.onChange(false);
  }
}
