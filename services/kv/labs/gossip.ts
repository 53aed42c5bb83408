// How long news takes to reach everyone, as the cluster grows.
import { atMost, type Experiment } from "@casebook/platform/lab";
import { Gossip } from "@casebook/replication";
import { Simulator } from "@casebook/simulation";

const [MEETING, NEWS] = ["rounds until all know all", "rounds for news to reach all"];
const ROUND_MS = 1000;

export const gossip: Experiment = async ({ quick }) => {
  const sizes = quick ? [10, 100] : [10, 100, 1000];
  let seed = 0;

  const arm = (size: number) => async () => {
    const world = new Simulator(++seed);
    let news = "old";
    const nodes = Array.from({ length: size }, (_, i) => {
      const seeds = [`n${Math.floor(i * world.random())}`];
      return new Gossip(world.boot(`n${i}`), {
        life: 1,
        seeds: () => seeds,
        news: () => (i === 0 ? news : ""),
      });
    });
    async function roundsUntil(holds: (node: Gossip<string>) => boolean) {
      let rounds = 0;
      for (; !nodes.every(holds); rounds++) {
        for (const node of nodes) world.after(0.99 * ROUND_MS * world.random(), () => node.round());
        await world.runFor(ROUND_MS);
      }
      return rounds;
    }
    const meeting = await roundsUntil((node) => node.others.length === size - 1);
    news = "new";
    const spreading = await roundsUntil((node) => node.of("n0")?.news === news);
    const suspects = nodes.flatMap((node) => node.others.filter((name) => !node.isAlive(name)));
    return {
      [MEETING]: meeting,
      [NEWS]: spreading,
      "log₂ nodes": Math.log2(size),
      "false suspicions": suspects.length,
    };
  };

  const largest = `${sizes.at(-1)?.toLocaleString("en-US")} nodes`;
  return {
    method:
      "Simulated nodes, each of which starts out knowing one other, and speaks to one in each round. Once all know all, one has news.",
    arms: Object.fromEntries(sizes.map((size) => [`${size.toLocaleString("en-US")} nodes`, arm(size)])),
    claims: (median) => [
      atMost(
        "count",
        `Rounds for news among ${largest}, over log₂ of that`,
        median(largest, NEWS) / median(largest, "log₂ nodes"),
        1.5,
      ),
      atMost("count", "Live nodes taken for dead", median(largest, "false suspicions"), 0),
    ],
  };
};
