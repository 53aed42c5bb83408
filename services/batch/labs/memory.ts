// What memory buys. A pass can fill or merge as many files as there are buffers, so the passes fall with the logarithm
// of the memory, and soon reach two. After that, more memory saves some spilling and little time.
import { atMost, type Experiment } from "@casebook/platform/lab";
import { size } from "../src/arguments.ts";
import { sort } from "../src/tools/sort.ts";
import { top } from "../src/tools/top.ts";
import { labSample } from "./rig.ts";

export const memory: Experiment = async (setup) => {
  const lines = setup.quick ? 200_000 : 5_000_000;
  const { run, megabytes } = await labSample(setup, { kind: "urls", lines });

  const within = (budget: string) => async () => {
    const counted = await run("top", size(budget), (job, source, output) => top(job, source, output, 100));
    const sorted = await run("sort", size(budget), (job, source, output) => sort(job, source, output, true));
    return {
      "top s": counted.seconds,
      "top passes": counted.passes,
      "top MB spilled": counted.spilledMb,
      "sort s": sorted.seconds,
      "sort passes": sorted.passes,
      "sort MB spilled": sorted.spilledMb,
    };
  };

  return {
    method: `\`top\` and \`sort --unique\` on ${lines.toLocaleString("en-US")} sample URLs, which are ${megabytes} MB, with files in the page cache. From 128M there are two threads, and the third pass of the sort copies out the half that the second thread has merged.`,
    arms: Object.fromEntries(["10M", "32M", "128M", "256M", "1G"].map((budget) => [budget, within(budget)])),
    claims: (median) => [
      atMost(
        "count",
        "Passes of either in 10M",
        Math.max(median("10M", "top passes"), median("10M", "sort passes")),
        3,
      ),
      atMost(
        "count",
        "Passes of either in 32M",
        Math.max(median("32M", "top passes"), median("32M", "sort passes")),
        2,
      ),
      atMost(
        "timing",
        "The sort's time in 10M, over that in 1G",
        median("10M", "sort s") / median("1G", "sort s"),
        3,
      ),
    ],
  };
};
