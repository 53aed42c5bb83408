// The one harness behind labs and benchmarks. It runs the arms in turn, several times over, so that a noisy
// minute falls on all of them alike, and judges the claims by the medians.
import type { Defer } from "../flow/index.ts";
import type { Scratch } from "../servers/index.ts";
import { quantile } from "./traffic.ts";

const ROUNDS = 3;

export type Metrics = Record<string, number>;

export interface Claim {
  text: string;
  value: number;
  target: number;
  holds: boolean;
  /** A count is the same on any machine. A timing is not, and a quick run does not judge it. */
  kind: "count" | "timing";
}

export const atLeast = (kind: Claim["kind"], text: string, value: number, target: number): Claim => ({
  text,
  value,
  target,
  holds: value >= target,
  kind,
});

export const atMost = (kind: Claim["kind"], text: string, value: number, target: number): Claim => ({
  text,
  value,
  target,
  holds: value <= target,
  kind,
});

export interface Setup {
  quick: boolean;
  scratch: Scratch;
  defer: Defer;
}

export type Experiment = (setup: Setup) => Promise<{
  /** What was run, in a sentence or two. It is recorded with the figures. */
  method: string;
  /** An arm throws if it gets a wrong answer. */
  arms: Record<string, () => Promise<Metrics>>;
  claims(median: (arm: string, metric: string) => number): Claim[];
}>;

export interface Result {
  name: string;
  method: string;
  arms: { name: string; metrics: Metrics }[];
  claims: Claim[];
}

const medianOf = (values: number[]) => quantile(values, 0.5);

export async function runExperiment(
  name: string,
  experiment: Experiment,
  setup: Setup,
  progress: (message: string) => void,
  roundCount = ROUNDS,
): Promise<Result> {
  progress(`${name}: setting up`);
  const { method, arms, claims } = await experiment(setup);
  const trials = Object.entries(arms).map(([arm, run]) => ({ arm, run, rounds: [] as Metrics[] }));
  for (let round = 1; round <= roundCount; round++) {
    for (const { arm, run, rounds } of trials) {
      progress(`${name}: round ${round} of ${roundCount}, ${arm}`);
      rounds.push(await run());
    }
  }

  const medians = trials.map(({ arm, rounds }) => ({
    name: arm,
    metrics: Object.fromEntries(
      Object.keys(rounds[0] ?? {}).map((metric) => [
        metric,
        medianOf(rounds.map((round) => round[metric] ?? Number.NaN)),
      ]),
    ),
  }));
  function median(arm: string, metric: string): number {
    const value = medians.find(({ name }) => name === arm)?.metrics[metric];
    if (value === undefined) throw new Error(`${name} measured no "${metric}" for "${arm}"`);
    return value;
  }
  return {
    name,
    method: `${method} ${roundCount > 1 ? `Medians of ${roundCount} interleaved rounds` : "One round"}.`,
    arms: medians,
    claims: claims(median),
  };
}
