// Runs a simulation for a range of seeds, and sums what happened in them.
import { Fixable } from "@casebook/platform/flow";
import { simulateEventual } from "./eventual.ts";
import { simulateStrong } from "./strong.ts";

export const SIMULATIONS = { eventual: simulateEventual, strong: simulateStrong };

export async function simulate(name: keyof typeof SIMULATIONS, first: number, count: number) {
  const totals: Record<string, number> = {};
  for (let seed = first; seed < first + count; seed++) {
    const counts = await SIMULATIONS[name](seed).catch((cause) => {
      const replay = `casebook kv simulate ${name} --seed ${seed} --count 1`;
      throw new Fixable(`Seed ${seed} fails, and "${replay}" replays it: ${cause.stack}`, { cause });
    });
    for (const [what, number] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + number;
  }
  return totals;
}
