// The limits in force, and which of them a request falls under. The file is read again every second. A version
// that is refused changes nothing, and a rule whose name and rate are unchanged keeps its counts.
import { readFile } from "node:fs/promises";
import { every, Fixable, type Log, type Worker } from "@casebook/platform/flow";
import { type Caller, Patterns } from "@casebook/platform/identity";
import { type Check, defineLimit, type Limit, subscriberOf } from "@casebook/platform/limits";
import { parseRules, type RuleSpec } from "./rule-file.ts";

export interface Visitor {
  address: string;
  caller?: Caller;
}

export type Rule = Pick<RuleSpec, "path" | "methods" | "per" | "only" | "except"> & { limit: Limit };

const ruleOf = ({ path, methods, per, only, except, window, bucket, mode, ...rate }: RuleSpec): Rule => ({
  ...{ path, methods, per, only, except },
  limit: defineLimit({ ...rate, windowMs: window, bucketMs: bucket, twoTier: mode === "two-tier" }),
});

/** Who is counted, or no one if the rule is not about such a visitor. A user's keys count as that user too. */
export const COUNTED: Record<Rule["per"], (visitor: Visitor) => string | undefined> = {
  user: ({ caller }) => caller && `user ${caller.userId}`,
  key: ({ caller }) => caller?.keyId && `key ${caller.keyId}`,
  address: ({ address }) => subscriberOf(address),
  /** Not by key: a user who wanted more would only have to make another. */
  caller: (visitor) => COUNTED.user(visitor) ?? COUNTED.address(visitor),
  everyone: () => "everyone",
};

const isAmong = ({ users, keys, addresses }: NonNullable<Rule["only"]>, { caller, address }: Visitor) =>
  users?.has(caller?.userId ?? "") || keys?.has(caller?.keyId ?? "") || addresses?.(address, 0);

export async function readRules(file: string): Promise<string> {
  return readFile(file, "utf8").catch((error) => {
    throw new Fixable(`${file} cannot be read (${error.code}).`);
  });
}

export class Rules implements Worker {
  inForce: Rule[] = [];
  /** Why the file as it now stands was refused. */
  refused: string | null = null;
  readonly #file: string;
  readonly #log: Log;
  #text: string | undefined;
  #patterns = new Patterns<Rule>([]);
  #poller: Worker | undefined;

  /** With no rules to fall back on, a bad file stops the start. */
  static async open(file: string, log: Log): Promise<Rules> {
    const rules = new Rules(file, log);
    await rules.#load();
    rules.#poller = every(1000, "Reading the limits", log, () => rules.catchUp());
    return rules;
  }

  private constructor(file: string, log: Log) {
    this.#file = file;
    this.#log = log;
  }

  checksFor(method: string | undefined, url: string, visitor: Visitor): Check[] {
    const checks: Check[] = [];
    for (const { limit, per, only, except } of this.#patterns.matching(method, url)) {
      if ((only && !isAmong(only, visitor)) || (except && isAmong(except, visitor))) continue;
      const client = COUNTED[per](visitor);
      if (client !== undefined) checks.push({ limit, client });
    }
    return checks;
  }

  async catchUp(): Promise<void> {
    await this.#load().catch(({ message }) => {
      if (message !== this.refused) this.#log.error(`${message} The limits stay as they were.`);
      this.refused = message;
    });
  }

  async stop(): Promise<void> {
    await this.#poller?.stop();
  }

  async #load(): Promise<void> {
    const before = this.#text;
    this.#text = undefined; // So that a file that goes missing and comes back is read afresh.
    this.#text = await readRules(this.#file);
    if (this.#text === before) return;
    this.inForce = parseRules(this.#file, this.#text).map(ruleOf);
    this.#patterns = new Patterns(this.inForce);
    this.refused = null;
    this.#log.info(`${this.inForce.length} limits are in force`);
  }
}
