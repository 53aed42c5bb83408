// `casebook load`: k6 traffic against the running stack, as a new user, and then the study's audit.
// It passes only if both do.
import { openDb } from "@casebook/platform/db";
import { type Defer, Fixable } from "@casebook/platform/flow";
import { claimLines } from "@casebook/platform/lab";
import { findProgram, PROGRAMS } from "@casebook/platform/servers";
import { catchUp, findStack } from "../client.ts";
import type { Home } from "../home.ts";
import { choose, LOADED } from "../studies.ts";
import { progress, tidily } from "../terminal.ts";
import { prepareTraffic } from "../traffic.ts";

interface Options {
  rate?: number;
  duration: number;
  yes?: boolean;
}

export async function load(home: Home, which: string, options: Options): Promise<void> {
  for (const name of which === "all" ? Object.keys(LOADED) : [which]) {
    const passed = await tidily((defer) => loadStudy(home, name, options, defer));
    console.log(`\n${name}: ${passed ? "passed" : "FAILED"}`);
    if (!passed) process.exitCode = 1;
  }
}

async function loadStudy(home: Home, name: string, options: Options, defer: Defer): Promise<boolean> {
  const study = choose("study with a load", name, LOADED);
  const stack = await findStack(home);
  if (!stack.status.services.some((service) => service.name === study.service)) {
    throw new Fixable(`${study.service} is not running: restart with "casebook up ${study.service}".`);
  }
  const k6 = await findProgram(PROGRAMS.k6, { yes: options.yes, progress });
  const load = await study.load();
  const rate = options.rate ?? load.rate;

  if (load.prepare) progress(`Preparing ${name}`);
  const traffic = await prepareTraffic(stack, load, { rate, seconds: options.duration }, defer);
  if (load.prepare) await catchUp(stack.status.services, stack.secret);

  progress(`Loading ${name} with ${rate} iterations a second for ${options.duration} s`);
  const { failed } = await traffic.send(k6);

  progress("Auditing");
  await catchUp((await findStack(home)).status.services, stack.secret);
  const db = openDb(stack.status.backing.postgres, { statement_timeout: 0, query_timeout: 0 });
  defer(() => db.$client.end());
  const { summary, claims } = await load.audit(db, traffic.userId, traffic.lines(), traffic.prepared);
  console.log(`${summary}\n${claimLines(claims)}`);
  return !failed && claims.every((claim) => claim.holds);
}
