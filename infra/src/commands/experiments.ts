// `casebook lab` and `casebook bench`. Each experiment gets servers of its own, and none sees the real stack.
import { readFileSync } from "node:fs";
import { Runs } from "@casebook/console/runs";
import { Blobs, blobsAt } from "@casebook/platform/blobs";
import { Fixable } from "@casebook/platform/flow";
import {
  claimLines,
  type Experiment,
  type Result,
  recordFigures,
  runExperiment,
  table,
} from "@casebook/platform/lab";
import { Scratch } from "@casebook/platform/servers";
import { installDependencies } from "../../bin/install.mjs";
import type { Home } from "../home.ts";
import { namespace } from "../launcher/blobs.ts";
import { askLauncher } from "../launcher/control.ts";
import { ROOT, requireCheckout } from "../layout.ts";
import { choose, STUDIES } from "../studies.ts";
import { progress, tidily } from "../terminal.ts";

interface Options {
  quick?: boolean;
  once?: boolean;
  json?: boolean;
  record?: boolean;
  yes?: boolean;
}

type Catalogue = (study: string) => Promise<Record<string, Experiment>>;

/** The page that holds the figures of each subject. */
type Subjects = Record<string, { readme: URL; partOf?: string }>;
const BENCHMARKED: Subjects = { ...STUDIES, stack: { readme: new URL("docs/footprint.md", ROOT) } };

export const lab = (home: Home, selector: string | undefined, options: Options) =>
  runAll(
    home,
    selector,
    options,
    STUDIES,
    async (study) => (await choose("study", study, STUDIES).parts()).labs,
  );

export const bench = (home: Home, selector: string | undefined, options: Options) =>
  runAll(home, selector, options, BENCHMARKED, async (study) => {
    requireCheckout("A benchmark");
    // Peers are installed apart, and found by path, so that nothing in the product depends on them.
    const directory = new URL("test/bench/", ROOT);
    installDependencies(directory);
    const { benchmarks }: { benchmarks: Record<string, Record<string, Experiment>> } = await import(
      new URL("index.ts", directory).href
    );
    return benchmarks[study] ?? {};
  });

/** Leaves a result where the console will find it. */
async function keep(home: Home, result: Result, quick: boolean): Promise<void> {
  const running = (await askLauncher(home))?.stack?.status.backing.blobs ?? process.env.CASEBOOK_BLOBS;
  if (!running) home.create();
  const blobs = await Blobs.open(blobsAt(running || home.path("blobs"), namespace(), "console"));
  await new Runs(blobs).keep(result.name, result, quick);
}

async function runAll(
  home: Home,
  selector: string | undefined,
  { quick = false, once, json, record, yes }: Options,
  subjects: Subjects,
  catalogue: Catalogue,
) {
  if (record) requireCheckout("--record");
  if ((quick || once) && record)
    throw new Fixable(
      `Such figures are not worth recording: drop ${quick ? "--quick" : "--once"} or --record.`,
    );
  const [onlyStudy, onlyName] = selector?.split("/") ?? [];
  const results: Result[] = [];

  const wholes = Object.keys(subjects).filter((name) => !subjects[name]?.partOf);
  for (const chosen of onlyStudy ? [onlyStudy] : wholes) {
    const { readme, partOf } = choose("study", chosen, subjects);
    const study = partOf ?? chosen;
    const isOn = (page: URL, name: string) =>
      readFileSync(page, "utf8").includes(`figures: ${study}/${name} `);
    const all = Object.entries(await catalogue(study));
    const experiments = Object.fromEntries(all.filter(([name]) => !partOf || isOn(readme, name)));
    if (onlyStudy && Object.keys(experiments).length === 0)
      throw new Fixable(`${chosen} has none: leave the name out to run them all.`);
    for (const name of onlyName ? [onlyName] : Object.keys(experiments)) {
      const experiment = choose("experiment", name, experiments);
      const result = await tidily((defer) => {
        const scratch = new Scratch(defer, { yes, progress });
        return runExperiment(
          `${study}/${name}`,
          experiment,
          { quick, scratch, defer },
          progress,
          once ? 1 : undefined,
        );
      });
      results.push(result);
      if (!json)
        console.log(
          `\n${result.name}\n${result.method}\n\n${table(result)}\n\n${claimLines(result.claims)}\n`,
        );
      await keep(home, result, quick).catch((error) =>
        progress(`The console will not show this run: ${error.message}`),
      );
      const part = Object.values(subjects).find(
        (other) => other.partOf === study && isOn(other.readme, name),
      );
      if (record) await recordFigures(part?.readme ?? readme, result);
    }
  }

  if (json) console.log(JSON.stringify(results, null, 2));
  const judged = results
    .flatMap((result) => result.claims)
    .filter((claim) => !quick || claim.kind === "count");
  if (judged.some((claim) => !claim.holds)) process.exitCode = 1;
}
