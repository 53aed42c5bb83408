// `casebook load`: k6 traffic against the running stack, as a new user, and then the study's audit.
// It passes only if both do.
import { createReadStream, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { openDb } from "@casebook/platform/db";
import { type Defer, Fixable } from "@casebook/platform/flow";
import { claimLines } from "@casebook/platform/lab";
import { findProgram, PROGRAMS, scratchDirectory } from "@casebook/platform/servers";
import { execa } from "execa";
import { forK6 } from "../bundle.ts";
import { accessTo, catchUp, findStack, signIn } from "../client.ts";
import type { Home } from "../home.ts";
import { choose, STUDIES } from "../studies.ts";
import { progress, tidily } from "../terminal.ts";

interface Options {
  rate?: number;
  duration: number;
  yes?: boolean;
}

export async function load(home: Home, which: string, options: Options): Promise<void> {
  for (const name of which === "all" ? Object.keys(STUDIES) : [which]) {
    const passed = await tidily((defer) => loadStudy(home, name, options, defer));
    console.log(`\n${name}: ${passed ? "passed" : "FAILED"}`);
    if (!passed) process.exitCode = 1;
  }
}

async function loadStudy(home: Home, name: string, options: Options, defer: Defer): Promise<boolean> {
  const study = choose("study", name, STUDIES);
  const stack = await findStack(home);
  if (!stack.status.services.some((service) => service.name === study.service)) {
    throw new Fixable(`${study.service} is not running: restart with "casebook up ${study.service}".`);
  }
  const k6 = await findProgram(PROGRAMS.k6, { yes: options.yes, progress });
  const { script, prepare, audit, rate: usualRate } = await study.load();
  const rate = options.rate ?? usualRate;

  const directory = scratchDirectory(defer);
  const [bundle, ledger] = [await forK6(script, directory), join(directory, "ledger")];
  writeFileSync(ledger, "", { mode: 0o600 });
  const { user, token } = await signIn(stack, `load-${Date.now().toString(36)}`, {
    bearer: process.env.CASEBOOK_TOKEN,
  });

  if (prepare) progress(`Preparing ${name}`);
  const prepared = (await prepare?.(await accessTo(stack), { rate, seconds: options.duration })) ?? {};
  writeFileSync(join(directory, "prepared"), JSON.stringify(prepared), { mode: 0o600 });
  if (prepare) await catchUp(stack.status.services, stack.secret);

  progress(`Loading ${name} with ${rate} iterations a second for ${options.duration} s`);
  // An empty address keeps k6 from opening its own API port.
  const traffic = await execa(
    k6,
    ["run", "--quiet", "--address=", "--log-format=raw", `--console-output=${ledger}`, bundle],
    {
      env: {
        K6_NO_USAGE_REPORT: "true",
        GATEWAY: stack.status.url,
        TOKEN: token,
        PREPARED: join(directory, "prepared"),
        RATE: String(rate),
        SECONDS: String(options.duration),
      },
      stdio: ["ignore", "inherit", "inherit"],
      reject: false,
    },
  );

  progress("Auditing");
  await catchUp((await findStack(home)).status.services, stack.secret);
  const db = openDb(stack.status.backing.postgres, { statement_timeout: 0, query_timeout: 0 });
  defer(() => db.$client.end());
  const { summary, claims } = await audit(db, user.id, jsonLines(ledger), prepared);
  console.log(`${summary}\n${claimLines(claims)}`);
  return !traffic.failed && claims.every((claim) => claim.holds);
}

async function* jsonLines(file: string): AsyncIterable<unknown> {
  for await (const line of createInterface(createReadStream(file))) yield JSON.parse(line);
}
