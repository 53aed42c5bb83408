// What a combiner saves. Words are so skewed that a small table catches most repeats before they are shuffled.
import { atLeast, type Experiment } from "@casebook/platform/lab";
import { MB } from "../src/plan.ts";
import { top } from "../src/tools/top.ts";
import { labSample } from "./rig.ts";

/** The first has room for no word. */
const TABLES = { none: 128, "16 KiB": 2 ** 14, "256 KiB": 2 ** 18, "4 MiB": 2 ** 22 };

export const combiner: Experiment = async (setup) => {
  const [lines, keys] = setup.quick ? [30_000, 5000] : [2_000_000, 100_000];
  const { run, megabytes } = await labSample(setup, { kind: "text", lines, keys });

  const withTable = (combinerBytes: number) => async () => {
    const { seconds, spilledMb } = await run("words", 32 * MB, (job, source, output) =>
      top(job, source, output, 100, { of: "words", combinerBytes }),
    );
    return { "MB shuffled": spilledMb, seconds };
  };

  return {
    method: `\`words\` on ${megabytes} MB of text, drawn by Zipf's law from ${keys.toLocaleString("en-US")} words, in one thread. A full table lets other words pass.`,
    arms: Object.fromEntries(Object.entries(TABLES).map(([name, bytes]) => [name, withTable(bytes)])),
    claims: (median) => [
      atLeast(
        "count",
        "Times fewer bytes with the default, 4 MiB",
        median("none", "MB shuffled") / median("4 MiB", "MB shuffled"),
        10,
      ),
    ],
  };
};
