// What a case study offers the `casebook` command, besides its service.
import type { Model } from "@casebook/estimate";
import type { Command } from "commander";
import type { Client } from "../api/index.ts";
import type { Queries } from "../db/index.ts";
import type { EventLog } from "../events/index.ts";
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
  terminal: {
    stack(): Promise<Access>;
    /** That of `KAFKA_BROKERS`, or else the running stack's, in a namespace beside the services' own. */
    eventLog(namespace: string): Promise<EventLog>;
    progress(message: string): void;
  },
) => void;

/** Lists by name, which a script reads with `prepared(name)`. */
export type Prepared = Record<string, unknown[]>;

/** What a fault has done that a study's promises make allowance for. Without a fault, nothing. */
export interface Harm {
  /** The most iterations whose telemetry a killed instance can have taken with it. */
  unsent?: number;
  /** Whether Redis has forgotten, or has been out of reach. */
  redis?: boolean;
}

export interface Load {
  /** A k6 script, written with `@casebook/platform/k6`. */
  script: URL;
  /** Iterations a second, unless `--rate` says otherwise. */
  rate: number;
  /** Makes what the script needs before it starts, such as more users than the one, with `token`, that every script gets. */
  prepare?(stack: Access, plan: { rate: number; seconds: number; token: string }): Promise<Prepared>;
  /** Compares what the script noted down with what is stored, once every consumer has caught up. */
  audit(
    db: Queries,
    userId: string,
    ledger: AsyncIterable<unknown> | unknown[],
    prepared: Prepared,
    harm?: Harm,
  ): Promise<{ summary: string; claims: Claim[] }>;
  /**
   * Removes one acknowledged write, in a transaction that is rolled back, to show that the audit would notice.
   * A study that stores nothing takes it out of the ledger.
   */
  lose(tx: Queries, ledger: unknown[], prepared: Prepared): Promise<unknown>;
  /** For a study whose instances talk to each other: cuts off the one that leads, and heals it. Resolves with whether another took over. */
  partition?(stack: Access, endure: () => Promise<void>): Promise<boolean>;
  /** The calls that an outside checker of linearizability would need. */
  history?(ledger: unknown[]): object[];
  /** The script's functions that must go on being answered while Postgres is down. */
  outlivesPostgres?: string[];
}

export interface Study {
  estimate: Model;
  labs: Record<string, Experiment>;
  seed?: Seed;
}
