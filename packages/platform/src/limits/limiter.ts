// Decides whether a call may pass its limits: from an allowance if it has one, otherwise in Redis, and by this
// instance alone while Redis does not answer. A refused call is charged to none of its limits. The instance keeps an
// account of all that it admits, so a lapse of Redis gives no client a fresh limit.
import { type Allowance, Allowances, standingOf } from "./allowances.ts";
import { type Check, type Decision, memoryMs, monotonicMs } from "./limit.ts";
import { LocalStore } from "./local.ts";
import type { SharedStore } from "./shared.ts";

export class Limiter {
  /** Decisions so far, by where they were made. */
  readonly decisions = { allowance: 0, redis: 0, fallback: 0 };
  readonly #shared: SharedStore;
  readonly #local = new LocalStore();
  readonly #needsSharing: () => void;
  readonly #allowances = new Allowances((check, calls) => this.#take([check], calls));
  #aloneAtMs: number | undefined;

  constructor(shared: SharedStore, needsSharing = () => {}) {
    this.#shared = shared;
    this.#needsSharing = needsSharing;
  }

  /** Never rejects. `granted` is 1 or 0. */
  decide(checks: Check[]): Decision | Promise<Decision> {
    const held: Allowance[] = [];
    const rest: Check[] = [];
    for (const check of checks) {
      if (check.limit.twoTier) this.#needsSharing();
      const allowance = check.limit.twoTier ? this.#allowances.ask(check) : undefined;
      allowance ? held.push(allowance) : rest.push(check);
    }
    return held.length === 0 && rest.length > 0 ? this.#take(rest, 1) : this.#spend(held, rest);
  }

  /** Call it every `SHARE_EVERY_MS` while it `needsSharing`, and now and then otherwise. */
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
    const alone = () => this.#takeAlone(checks, calls);
    if (!this.#shared.isUp) return alone();
    if (this.#redisMayLack(checks)) return this.#takeFromBoth(checks, calls).catch(alone);
    return this.#shared.take(checks, calls).then((decision) => {
      this.decisions.redis++;
      if (decision.granted > 0) this.#local.note(checks, decision.granted);
      return decision;
    }, alone);
  }

  #takeAlone(checks: Check[], calls: number): Decision {
    this.decisions.fallback++;
    this.#aloneAtMs = monotonicMs();
    return this.#local.take(checks, calls);
  }

  /** Redis is never told of calls that were admitted without it. */
  #redisMayLack(checks: Check[]): boolean {
    if (this.#aloneAtMs === undefined) return false;
    const sinceMs = monotonicMs() - this.#aloneAtMs;
    return checks.some(({ limit }) => sinceMs < memoryMs(limit));
  }

  /** Each account holds only calls that were admitted, so whichever has less room is nearer the truth. Calls that race for
   * the last of this instance's room can be refused after Redis has charged them.
   */
  async #takeFromBoth(checks: Check[], calls: number): Promise<Decision> {
    const room = Math.min(...this.#local.take(checks, 0).standings.map(({ remaining }) => remaining));
    const shared = await this.#shared.take(checks, Math.min(calls, room));
    this.decisions.redis++;
    const own = this.#local.take(checks, shared.granted);
    return {
      granted: own.granted,
      delayMs: Math.max(own.delayMs, shared.delayMs),
      standings: shared.standings.map((standing, i) => {
        const other = own.standings[i] ?? standing;
        return other.remaining < standing.remaining ? other : standing;
      }),
    };
  }
}
