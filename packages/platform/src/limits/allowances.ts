// The first of two tiers. For each busy client, an instance draws calls from the shared limit in advance, in
// proportion to what that client has been asking of it, and spends them without a round trip. Every call is
// charged before it is spent, so together the instances cannot outrun the limit; they can only lag it.
import { type Check, type Decision, keyOf, type Limit, type Standing } from "./limit.ts";

export const SHARE_EVERY_MS = 100;
const MAX_CLIENTS = 5000;
/** After this many periods without a call, what is left of an allowance is lost. */
const IDLE_PERIODS = 10;

export interface Allowance {
  check: Check;
  /** Calls that are paid for and not yet spent. */
  left: number;
  /** Calls asked for in this period. */
  demand: number;
  idlePeriods: number;
  /** Set when the shared limit ran out. Calls beyond `left` are then refused without asking, until the next share. */
  exhausted: boolean;
  /** The shared limit, as last seen. */
  standing?: Standing;
}

/**
 * An instance holds no more than the limit allows in a period, which bounds both what can be wasted and what can be
 * spent late. A smaller bucket than that would overflow between draws, so nothing is drawn from it.
 */
function mostOf({ limit, windowMs, burst }: Limit): number {
  const perPeriod = Math.floor((limit * SHARE_EVERY_MS) / windowMs);
  return burst < perPeriod ? 0 : perPeriod;
}

export class Allowances {
  readonly #byKey = new Map<string, Allowance>();
  readonly #draw: (check: Check, calls: number) => Decision | Promise<Decision>;

  constructor(draw: (check: Check, calls: number) => Decision | Promise<Decision>) {
    this.#draw = draw;
  }

  /** Notes the demand. Returns nothing if this call must be decided by the shared limit itself. */
  ask(check: Check): Allowance | undefined {
    const key = keyOf(check);
    const allowance = this.#byKey.get(key);
    if (allowance) allowance.demand++;
    else if (this.#byKey.size < MAX_CLIENTS)
      this.#byKey.set(key, { check, left: 0, demand: 1, idlePeriods: 0, exhausted: false });
    return allowance && (allowance.left > 0 || allowance.exhausted) ? allowance : undefined;
  }

  /** Call it once a period. The draws are concurrent, and so share a round trip. */
  async share(): Promise<void> {
    const draws: Promise<void>[] = [];
    for (const [key, allowance] of this.#byKey) {
      const { demand, left, check } = allowance;
      allowance.idlePeriods = demand > 0 ? 0 : allowance.idlePeriods + 1;
      allowance.demand = 0;
      const wanted = demand > 1 || allowance.standing ? Math.min(2 * demand, mostOf(check.limit)) - left : 0;
      if (wanted > 0) draws.push(this.#topUp(allowance, wanted));
      else if (left === 0 || allowance.idlePeriods >= IDLE_PERIODS) this.#byKey.delete(key);
      else allowance.exhausted = false;
    }
    await Promise.all(draws);
  }

  async #topUp(allowance: Allowance, wanted: number): Promise<void> {
    const { granted, standings } = await this.#draw(allowance.check, wanted);
    allowance.left += granted;
    allowance.exhausted = granted < wanted;
    allowance.standing = standings[0];
  }
}

/** What the client is told: the shared limit as last seen, and this instance's part of it. */
export function standingOf({ check, left, exhausted, standing }: Allowance): Standing {
  return {
    limit: check.limit,
    remaining: left + (exhausted ? 0 : (standing?.remaining ?? 0)),
    nextMs: Math.max(standing?.nextMs ?? 0, SHARE_EVERY_MS),
  };
}
