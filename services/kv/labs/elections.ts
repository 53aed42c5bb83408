// Why election timeouts are random.
import { atLeast, atMost, type Experiment, quantile } from "@casebook/platform/lab";
import { CALM } from "@casebook/simulation";
import { leaderOf, raftCluster } from "../src/simulation/strong.ts";

const GIVE_UP_MS = 5000;
const WITHIN = "% elected within 1 s";

export const elections: Experiment = async ({ quick }) => {
  const trials = quick ? 20 : 500;
  const arm = (random?: () => number) => async () => {
    const [tookMs, terms]: [number[], number[]] = [[], []];
    for (let seed = 1; seed <= trials; seed++) {
      const cluster = raftCluster(seed, 5, undefined, random);
      const { world, nodes } = cluster;
      world.weather = { ...CALM, delayMs: 15 };
      await world.runUntil(() => Boolean(leaderOf(cluster)) || world.elapsedMs >= GIVE_UP_MS, 5);
      tookMs.push(world.elapsedMs);
      terms.push(Math.max(...[...nodes.values()].map(({ raft }) => raft.term)));
    }
    return {
      "median ms": quantile(tookMs, 0.5),
      "p99 ms": quantile(tookMs, 0.99),
      "median terms": quantile(terms, 0.5),
      [WITHIN]: (100 * tookMs.filter((ms) => ms <= 1000).length) / trials,
    };
  };
  return {
    method: `Five nodes find themselves without a leader at the same moment, ${trials} times. Simulated time: a message takes 7.5 to 15 ms, and a trial is given up at ${GIVE_UP_MS / 1000} s.`,
    arms: { "fixed, 300 ms": arm(() => 0), "random, 300 to 600 ms": arm() },
    claims: (median) => [
      atLeast("count", "% elected within 1 s, random", median("random, 300 to 600 ms", WITHIN), 95),
      atMost("count", "% elected within 1 s, fixed", median("fixed, 300 ms", WITHIN), 50),
    ],
  };
};
