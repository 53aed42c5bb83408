// Decides whether a call may pass its limits: from an allowance if it has one, otherwise in Redis, and by this
// instance alone while Redis does not answer. A refused call is charged to none of its limits.
import { type Allowance, Allowances, standingOf } from "./allowances.ts";
import type { Check, Decision } from "./limit.ts";
import { LocalStore } from "./local.ts";
import type { SharedStore } from "./shared.ts";

export class Limiter {
  /** Decisions so far, by where they were made. */
  readonly decisions = { allowance: 0, redis: 0, fallback: 0 };
  readonly #shared: SharedStore;
  readonly #local: LocalStore;
  readonly #allowances = new Allowances((check, calls) => this.#take([check], calls));

  readonly #counted = (decision: Decision) => {
    this.decisions.redis++;
    return decision;
  };

  constructor(shared: SharedStore, local = new LocalStore()) {
    this.#shared = shared;
    this.#local = local;
  }

  /** Never rejects. `granted` is 1 or 0. */
  decide(checks: Check[]): Decision | Promise<Decision> {
    const held: Allowance[] = [];
    const rest: Check[] = [];
    for (const check of checks) {
      const allowance = check.limit.twoTier ? this.#allowances.ask(check) : undefined;
      allowance ? held.push(allowance) : rest.push(check);
    }
    return held.length === 0 && rest.length > 0 ? this.#take(rest, 1) : this.#spend(held, rest);
  }

  /** Call it every `SHARE_EVERY_MS`. */
  share(): Promise<void> {
    this.#local.expire();
    return this.#allowances.share();
  }

  async #spend(held: Allowance[], rest: Check[]): Promise<Decision> {
    const calls = held.every(({ left }) => left > 0) ? 1 : 0;
    for (const allowance of held) allowance.left -= calls;
    // The other limits are asked even about a call that is refused, so that it is told the longest wait.
    let decision: Decision = { granted: calls, delayMs: 0, standings: [] };
    if (rest.length > 0) decision = await this.#take(rest, calls);
    else this.decisions.allowance++;
    for (const allowance of held) {
      allowance.left += calls - decision.granted;
      decision.standings.push(standingOf(allowance));
    }
    return decision;
  }

  #take(checks: Check[], calls: number): Decision | Promise<Decision> {
    if (!this.#shared.isUp) return this.#takeLocally(checks, calls);
    return this.#shared.take(checks, calls).then(this.#counted, () => this.#takeLocally(checks, calls));
  }

  #takeLocally(checks: Check[], calls: number): Decision {
    this.decisions.fallback++;
    return this.#local.take(checks, calls);
  }
}
