// What a case study offers the `casebook` command, besides its service.
import type { Model } from "@casebook/estimate";
import type { Command } from "commander";
import type { Client } from "../api/index.ts";
import type { Db } from "../db/index.ts";
import type { User } from "../identity/index.ts";
import type { Claim, Experiment } from "./experiment.ts";

/** Makes demo data through the API. It must be safe to run again. The user "operator" is one. */
export type Seed = (
  as: (handle: string) => Promise<Client>,
  /** For a call that is not JSON. */
  signIn: (handle: string) => Promise<{ url: string; token: string }>,
) => Promise<void>;

/** The running stack, as the holder of `CASEBOOK_TOKEN` or else as the local operator. */
export interface Access {
  /** The gateway's origin. */
  url: string;
  token: string;
  call: Client;
  /** These two create the users who do not exist yet, and need an operator. */
  signIn(handle: string): Promise<{ user: User; token: string }>;
  users(handles: string[]): Promise<User[]>;
}

/** Adds subcommands to `casebook STUDY`. A mistake is thrown as a Fixable. */
export type Commands = (
  command: Command,
  terminal: { stack(): Promise<Access>; progress(message: string): void },
) => void;

/** Lists by name, which a script reads with `prepared(name)`. */
export type Prepared = Record<string, unknown[]>;

export interface Load {
  /** A k6 script, written with `@casebook/platform/k6`. */
  script: URL;
  /** Iterations a second, unless `--rate` says otherwise. */
  rate: number;
  /** Makes what the script needs before it starts, such as more users than the one that every script gets. */
  prepare?(stack: Access, plan: { rate: number; seconds: number }): Promise<Prepared>;
  /** Compares what the script noted down with what is stored, once every consumer has caught up. */
  audit(
    db: Db,
    userId: string,
    ledger: AsyncIterable<unknown>,
    prepared: Prepared,
  ): Promise<{ summary: string; claims: Claim[] }>;
}

export interface Study {
  estimate: Model;
  labs: Record<string, Experiment>;
  seed?: Seed;
}
