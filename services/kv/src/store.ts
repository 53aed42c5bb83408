// A user's call on one key, from its bucket to the JSON of the answer. Values stay the text that they arrived as.
import { invalid, Problem } from "@casebook/platform/api";
import type { Vector } from "@casebook/replication";
import type { Bucket } from "./api.ts";
import type { Contexts } from "./contexts.ts";
import type { Coordinator } from "./eventual/coordinator.ts";
import { keyOf } from "./eventual/keys.ts";
import { type Edit, type Kind, shown } from "./eventual/kinds.ts";
import type { Write } from "./strong/machine.ts";
import type { Strong } from "./strong/strong.ts";

/** It survives JSON, so that another node can be asked to do it. */
export interface Job {
  bucket: Bucket;
  kind: Kind;
  /** With its bucket and its user. */
  name: string;
  /** A read has none. Its context is the one below, still sealed. */
  edit?: Edit;
  context?: string | null;
  retry?: Write["retry"];
}

export class Store {
  readonly #coordinator: Coordinator;
  readonly #strong: Strong;
  readonly #contexts: Contexts;

  constructor(coordinator: Coordinator, strong: Strong, contexts: Contexts) {
    this.#coordinator = coordinator;
    this.#strong = strong;
    this.#contexts = contexts;
  }

  run(job: Job): Promise<string> {
    return job.bucket.consistency === "strong" ? this.#strongly(job) : this.#eventually(job);
  }

  async #eventually({ bucket, kind, name, edit, context }: Job): Promise<string> {
    const key = keyOf(bucket.n, kind, name);
    if (!edit) return this.#present(kind, key, await this.#coordinator.read(key, bucket.r));
    const informed = context ? { ...edit, context: this.#contexts.open<Vector>(key, context) } : edit;
    const outcome = await this.#coordinator.write(key, informed, bucket);
    if ("refusal" in outcome) throw new Problem(outcome.status, outcome.refusal);
    // With every sibling, or the context would let the client overwrite one that it has not seen.
    return this.#present(kind, key, outcome.state);
  }

  #present(kind: Kind, key: string, state: string | undefined): string {
    if (kind !== "value" && kind !== "set") return `{"value":${shown[kind](state)}}`;
    const { members, context } = shown.members(state);
    if (kind === "value") return this.#siblings(key, members, context);
    return JSON.stringify({ members: members.sort(), context: this.#contexts.seal(key, context) });
  }

  async #strongly({ kind, name: key, edit, context, retry }: Job): Promise<string> {
    if (kind !== "value")
      throw invalid("bucket", "is strong, and so holds only plain keys: use compare-and-set");
    if (!edit) {
      const { value, version } = await this.#strong.read(key);
      return this.#siblings(key, value === null ? [] : [value], version);
    }
    const value = edit.type === "put" ? edit.value : null;
    const ifVersion = context ? this.#contexts.open<string>(key, context) : undefined;
    const result = await this.#strong.write({ key, value, ifVersion, retry });
    if ("version" in result) return this.#siblings(key, value === null ? [] : [value], result.version);
    throw result.refused === "changed"
      ? invalid("context", "is out of date: read the key again", 409)
      : invalid("Idempotency-Key", "was used with another body", 422);
  }

  #siblings(key: string, values: string[], seen: unknown): string {
    return `{"values":[${values.join()}],"context":"${this.#contexts.seal(key, seen)}"}`;
  }
}
