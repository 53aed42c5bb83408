// `top` against DuckDB and the shell's pipeline, and `sort` against GNU's, all with the same cores and the same cap.
import { execFileSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { atLeast, atMost, type Experiment } from "@casebook/platform/lab";
import { DUCKDB, GNU_SORT } from "./programs.ts";
import { batchRig, CAP_MIB, casebook, millions } from "./rig.ts";

const CORES = availableParallelism();
const SORT_FLAGS = [`--buffer-size=${CAP_MIB}M`, `--parallel=${CORES}`];
const PIPELINE = "sort and uniq -c";
const HOW =
  "Whole commands, on a file in the page cache, whose outputs must be the same. Memory is the peak resident size, with the idle process";

const versionOf = (program: string) =>
  /\d+(\.\d+)+/.exec(execFileSync(program, ["--version"], { encoding: "utf8" }))?.[0];

/** One column of text, with nothing to detect and no order to keep. With its usual buffers it can run out of memory. */
const query = (file: string, spill: string) => `
  set memory_limit = '${CAP_MIB}MiB';
  set threads = ${CORES};
  set preserve_insertion_order = false;
  set temp_directory = '${spill}';
  select count(*) as times, key
  from read_csv('${file}', columns = { key: 'varchar' }, header = false, auto_detect = false, delim = '\t', quote = '', escape = '', buffer_size = 4194304)
  group by key order by times desc, key limit 100`;

const top =
  (kind: string, targets: Record<string, number>): Experiment =>
  async (setup) => {
    const lines = setup.quick ? 200_000 : 20_000_000;
    const [duckdb, gnuSort] = [await setup.scratch.find(DUCKDB), await setup.scratch.find(GNU_SORT)];
    const { runAndCompare, sample, answer, idleMib } = await batchRig(setup);
    const file = await sample(kind, lines);
    const sort = `"$0" ${SORT_FLAGS.join(" ")}`;
    const script = `${sort} "$1" | uniq -c | ${sort} -s -k1,1nr | head -100 | awk '{ print $1 "\\t" $2 }'`;
    const pipeline = async () => ({
      seconds: (await runAndCompare(["sh", "-c", script, gnuSort, file])).seconds,
    });

    return {
      method: `The first 100 of ${millions(lines)} lines from \`generate ${kind}\`, in ${CAP_MIB} MiB. DuckDB is ${versionOf(duckdb)}. ${HOW}.`,
      arms: {
        Casebook: () => runAndCompare(casebook(["top"], file)),
        DuckDB: () =>
          runAndCompare([
            duckdb,
            "-no-init",
            "-noheader",
            "-list",
            "-separator",
            "\t",
            "-c",
            query(file, `${answer}.spill`),
          ]),
        ...(PIPELINE in targets && { [PIPELINE]: pipeline }),
      },
      claims: (median) => [
        ...Object.entries(targets).map(([peer, target]) =>
          atLeast(
            "timing",
            `Times as fast as ${peer}`,
            median(peer, "seconds") / median("Casebook", "seconds"),
            target,
          ),
        ),
        atMost("timing", "MiB above the idle process", median("Casebook", "peak MiB") - idleMib, CAP_MIB),
      ],
    };
  };

export const topAddresses = top("ipv4", { DuckDB: 3, [PIPELINE]: 10 });
export const topUrls = top("urls", { DuckDB: 1 });

export const sortUrls: Experiment = async (setup) => {
  const lines = setup.quick ? 200_000 : 10_000_000;
  const gnuSort = await setup.scratch.find(GNU_SORT);
  const { runAndCompare, sample, idleMib } = await batchRig(setup);
  const file = await sample("urls", lines);
  return {
    method: `\`sort --unique\` of ${millions(lines)} lines from \`generate urls\`, in ${CAP_MIB} MiB. GNU sort is ${versionOf(gnuSort)}, in the C locale. ${HOW}.`,
    arms: {
      Casebook: () => runAndCompare(casebook(["sort", "--unique"], file)),
      "GNU sort": () => runAndCompare([gnuSort, "--unique", ...SORT_FLAGS, file]),
    },
    claims: (median) => [
      atLeast(
        "timing",
        "Times as fast as GNU sort",
        median("GNU sort", "seconds") / median("Casebook", "seconds"),
        1.5,
      ),
      atMost("timing", "MiB above the idle process", median("Casebook", "peak MiB") - idleMib, CAP_MIB),
    ],
  };
};
