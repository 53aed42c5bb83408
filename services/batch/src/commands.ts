// `casebook batch …`
import { Fixable } from "@casebook/platform/flow";
import type { Commands } from "@casebook/platform/lab";
import { Argument, Option } from "commander";
import { byteOf, count, fields, quantiles, size } from "./arguments.ts";
import { findInput } from "./input.ts";
import type { Job } from "./job.ts";
import type { Output } from "./output.ts";
import { lineLimitFor, MB, planFor, SHORT_LINE_BYTES } from "./plan.ts";
import { Report } from "./report.ts";
import { runJob, withOutput } from "./run.ts";
import { generate, KINDS } from "./samples.ts";
import { bytesIn, canReadTwice, type Source } from "./source.ts";
import { distinct, estimateDistinct } from "./tools/distinct.ts";
import { intersect } from "./tools/intersect.ts";
import { member } from "./tools/member.ts";
import { quantile } from "./tools/quantile.ts";
import { sort } from "./tools/sort.ts";
import { top } from "./tools/top.ts";

const SEPARATORS = { csv: ",", tsv: "\t" };

/** Those whose answer a blank at the end of a line would change unseen. */
const EXACT_TOOLS: unknown[] = ["top", "distinct", "intersect", "member"];

interface Options {
  memory: number;
  threads?: number;
  field?: number[];
  separator?: number;
  skip: number;
  output?: string;
  tmp?: string;
  resume?: boolean;
  explain?: boolean;
  cluster?: boolean;
}

export const commands: Commands = (command, { eventLog, progress }) => {
  const toFile = ["-o, --output <file>", "write here, whole or not at all"] as const;
  const budgeted = (name: string, description: string) =>
    command
      .command(name)
      .description(description)
      .addOption(
        new Option("--memory <size>", "the most to use above the idle process, from 10M")
          .argParser(size)
          .default(256 * MB, "256M"),
      )
      .option("--tmp <dir>", "where to spill (default: $TMPDIR, or /tmp)");
  const tool = (name: string, description: string) =>
    budgeted(name, description)
      .option("-f, --field <N>", "use this column, from 1; with two inputs, N,M gives each its own", fields)
      .option(
        "-t, --separator <character>",
        "what parts columns (default: blanks; in .csv a comma, in .tsv a tab)",
        byteOf,
      )
      .option("--skip <N>", "pass over the first lines of each file, such as a header", count(0), 0)
      .option(...toFile)
      .option("--threads <N>", "the most to use (default: one for each core)", count(1))
      .option("--resume", "go on from what a killed run had finished, and keep it if this one fails")
      .option("--explain", "show the plan, the passes and the bytes spilled");
  const files = ["[file...]", "plain or gzip; none, or -, is standard input"] as const;

  /** `groups` holds the files of each source. */
  async function run(
    groups: string[][],
    options: Options,
    what: unknown[],
    work: (job: Job, output: Output, first: Source, second: Source) => Promise<void>,
  ) {
    const { memory, field, skip, threads, cluster, resume, tmp } = options;
    if (field && field.length > groups.length) throw new Fixable("Give --field one number.");
    if (options.separator !== undefined && !field) throw new Fixable("--separator needs --field.");
    const named = groups.map((group) => (group.length > 0 ? group : ["-"]));
    if (named.flat().filter((file) => file === "-").length > 1)
      throw new Fixable("Standard input can be read only once.");

    const sources: Source[] = [];
    for (const [i, group] of named.entries()) {
      const inputs = [];
      for (const file of group) inputs.push(await findInput(file));
      const [, usual] =
        Object.entries(SEPARATORS).find(([type]) =>
          group.every((file) => new RegExp(`\\.${type}(\\.gz)?$`, "i").test(file)),
        ) ?? [];
      const separator = options.separator ?? usual?.charCodeAt(0);
      const maxLineBytes = cluster ? SHORT_LINE_BYTES : lineLimitFor(memory);
      sources.push({
        inputs,
        format: {
          field: field?.[i] ?? field?.[0],
          separator,
          skip,
          keepsEmpty: what[0] === "sort",
          mindsBlanks: EXACT_TOOLS.includes(what[0]),
          maxLineBytes,
        },
      });
    }
    const plan = planFor(memory, bytesIn(...sources), cluster ? 1 : threads);
    const versions = sources.map(({ inputs, format }) => [format, inputs.map(({ version }) => version)]);
    const identity = sources.every(canReadTwice) ? [what, versions] : undefined;
    const report = new Report(progress, options.explain);
    const [first, second = first] = sources;
    if (first && second)
      await withOutput(options.output, plan.maxLineBytes, (output, defer) =>
        runJob({ plan, report, identity, resume, tmp }, defer, (job) => work(job, output, first, second)),
      );
  }

  for (const [name, of] of [
    ["top", "keys"],
    ["words", "words"],
  ] as const) {
    tool(name, `the most frequent ${of}, as count<TAB>${of.slice(0, -1)}`)
      .argument(...files)
      .option("-k <N>", "how many", count(1), 100)
      .addOption(
        new Option("--cluster", 'have "batch worker" processes do it, through Kafka').conflicts("resume"),
      )
      .action((files, options) =>
        run([files], options, [name, options.k], async (job, output, source) => {
          if (!options.cluster)
            return top(job, source, output, options.k, of === "words" ? { of } : undefined);
          const { submit } = await import("./cluster/submit.ts");
          await submit(job, source, output, { of, k: options.k }, eventLog);
        }),
      );
  }

  tool("sort", "the lines in byte order, as LC_ALL=C sort has them")
    .argument(...files)
    .option("-u, --unique", "each only once", false)
    .action((files, options) =>
      run([files], options, ["sort", options.unique], (job, output, source) =>
        sort(job, source, output, options.unique),
      ),
    );

  tool("intersect", "the distinct keys that are in both, in byte order")
    .argument("<a>")
    .argument("<b>")
    .action((a, b, options) =>
      run([[a], [b]], options, ["intersect"], (job, output, a, b) => intersect(job, a, b, output)),
    );

  tool("quantile", "of n numbers in order, the one at place ceil(q × n)")
    .argument(...files)
    .addOption(
      new Option("-q <q>", "from 0 to 1, or several, such as 0.5,0.99")
        .argParser(quantiles)
        .default(quantiles("0.5"), "0.5"),
    )
    .action((files, options) =>
      run([files], options, ["quantile"], (job, output, source) => quantile(job, source, output, options.q)),
    );

  tool("member", "the queries that are in the set, in their own order")
    .argument("<set>")
    .argument("<queries>")
    .action((set, queries, options) =>
      run([[set], [queries]], options, ["member"], (job, output, set, queries) =>
        member(job, set, queries, output),
      ),
    );

  tool("distinct", "how many different keys there are")
    .argument(...files)
    .option("--approx", "an estimate, with a standard error of 1.6%, that needs no disk")
    .action((files, options) =>
      run([files], options, ["distinct", options.approx], (job, output, source) =>
        (options.approx ? estimateDistinct : distinct)(job, source, output),
      ),
    );

  command
    .command("generate")
    .description("make a sample file, the same for the same seed")
    .addArgument(new Argument("[kind]").choices(KINDS).default("ipv4"))
    .option("-n, --lines <N>", "such as 1000, 20M or 1e6", count(0), 1_000_000)
    .option(
      "--keys <N>",
      "how many different ones to draw from (default: half the lines)",
      count(1, 2 ** 31 - 2),
    )
    .option("--seed <N>", "another file of the same keys", count(0, 2 ** 31), 1)
    .option(...toFile)
    .action((kind, options) =>
      withOutput(options.output, MB, (output) => generate({ ...options, kind }, output)),
    );

  budgeted("worker", "work on jobs that are run with --cluster, until Ctrl-C").action(
    async ({ memory, tmp }) => {
      const { serve } = await import("./cluster/worker.ts");
      await serve({ memory, tmp, open: eventLog, say: progress });
    },
  );
};
