// `casebook chaos`: faults under load, on a stack of its own. It passes only if every claim holds.
import { appendFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { Fixable, Teardown } from "@casebook/platform/flow";
import { type Load, recordFigures, seededRandom } from "@casebook/platform/lab";
import { findProgram, PROGRAMS } from "@casebook/platform/servers";
import { CLUSTER_FAULTS } from "../chaos/cluster.ts";
import { FAULTS } from "../chaos/faults.ts";
import { INSTANCE_FAULTS } from "../chaos/instances.ts";
import { show, tabulate } from "../chaos/report.ts";
import { buildRig } from "../chaos/rig.ts";
import { trial } from "../chaos/trial.ts";
import { judge, type Verdict } from "../chaos/verdict.ts";
import { ROOT, requireCheckout } from "../layout.ts";
import { choose, LOADED } from "../studies.ts";
import { progress, tidily } from "../terminal.ts";

/** Long enough to see a recovery that takes more than the 10 s allowed. */
const AFTER_SECONDS = 13;
const QUICK = { fault: "kill", afterSeconds: 3 };

interface Options {
  fault?: string[];
  seed: number;
  history?: string;
  cluster?: boolean;
  quick?: boolean;
  json?: boolean;
  record?: boolean;
  yes?: boolean;
}

function openHistory(file: string, studies: { load: Load }[]): string {
  if (!studies.some(({ load }) => load.history))
    throw new Fixable("Only kv keeps a history: drop --history.");
  const path = resolve(process.env.INIT_CWD ?? "", file);
  try {
    writeFileSync(path, "");
  } catch (cause) {
    throw new Fixable(`${path} cannot be written to.`, { cause });
  }
  return path;
}

export async function chaos(only: string | undefined, options: Options): Promise<void> {
  const { seed, cluster, quick, json, record, yes } = options;
  if (record && (only || options.fault || quick))
    throw new Fixable("Only the whole matrix is recorded: drop the study, --fault and --quick.");
  if (record) requireCheckout("--record");
  const known = cluster ? { ...INSTANCE_FAULTS, ...CLUSTER_FAULTS } : FAULTS;
  const names = options.fault ?? (quick ? [QUICK.fault] : Object.keys(cluster ? CLUSTER_FAULTS : FAULTS));
  const faults = names.map((name) => ({ name, fault: choose("fault", name, known) }));
  const studies = await Promise.all(
    (only ? [only] : Object.keys(LOADED)).map(async (name) => {
      const { service, load } = choose("study with a load", name, LOADED);
      // The gateway has a fault of its own. The other faults of instances strike those behind it.
      return { name, service: service === "gateway" ? "accounts" : service, load: await load() };
    }),
  );
  for (const { name, fault } of options.fault ? faults : [])
    if (!studies.some(({ load }) => fault.suits?.(load) ?? true))
      throw new Fixable(`${only} cannot have the fault ${name}.`);
  const history = options.history && openHistory(options.history, studies);
  const k6 = await findProgram(PROGRAMS.k6, { yes, progress });
  const verdicts: Verdict[] = [];

  // A quick run judges no timing, so a busy machine must not pass for a Redis that is away.
  if (quick) process.env.LIMITS_PATIENCE_MS ??= "2000";

  await tidily(async (defer) => {
    progress("Starting a stack to break");
    const rig = await buildRig(
      [...new Set(studies.map(({ service }) => service))],
      { cluster, yes, progress },
      defer,
    );
    for (const { name, fault } of faults) {
      // Studies share a fault, and so share the machine. For a surge, or beside a cluster, they take turns.
      const suited = studies.filter(({ load }) => fault.suits?.(load) ?? true);
      for (const group of fault.surge || fault.suits || cluster ? suited.map((study) => [study]) : [suited]) {
        progress(`${name}: ${fault.does}${fault.seconds > 0 ? `, for ${fault.seconds} s` : ""}`);
        const plan = {
          ...{ k6, fault, random: seededRandom(seed) },
          studies: group.map((study) => ({
            ...study,
            rate: Math.ceil(study.load.rate / (group.length > 1 ? 2 * group.length : 1)),
          })),
          afterSeconds: quick ? QUICK.afterSeconds : AFTER_SECONDS,
        };
        const teardown = new Teardown();
        defer(teardown.run);
        for (const observed of await trial(rig, plan, teardown.defer)) {
          const verdict = judge(name, fault, observed);
          verdicts.push(verdict);
          if (history)
            appendFileSync(
              history,
              observed.history.map((call) => `${JSON.stringify({ fault: name, ...call })}\n`).join(""),
            );
          if (!json) console.log(show(verdict));
        }
        await teardown.run();
      }
    }
  });

  const failures = verdicts.filter(({ claims }) =>
    claims.some(({ holds, kind }) => !holds && (!quick || kind === "count")),
  );
  const outcome =
    failures.map(({ study, fault }) => `${study} under ${fault}: FAILED`).join("\n") || "passed";
  console.log(json ? JSON.stringify(verdicts, null, 2) : `\n${outcome}`);
  if (record)
    await recordFigures(
      new URL("docs/faults.md", ROOT),
      tabulate(cluster ? "chaos/cluster" : "chaos/matrix", `Seed ${seed}.`, verdicts),
    );
  if (failures.length > 0) process.exitCode = 1;
}
