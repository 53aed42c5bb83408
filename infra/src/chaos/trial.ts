// One fault, under the loads of some studies: a few calm seconds, the fault, time to recover, and then the audits.
import { setTimeout as sleep } from "node:timers/promises";
import { type Db, openDb, transaction } from "@casebook/platform/db";
import type { Defer } from "@casebook/platform/flow";
import type { Answer, Surge } from "@casebook/platform/k6";
import type { Harm, Load } from "@casebook/platform/lab";
import { execa } from "execa";
import { catchUp } from "../client.ts";
import type { Stack } from "../launcher/control.ts";
import { prepareTraffic, type Traffic } from "../traffic.ts";
import type { Fault } from "./fault.ts";
import { type Rig, untilWhole } from "./rig.ts";
import { startTogether } from "./scripts.ts";
import type { Observed } from "./verdict.ts";

const CALM_SECONDS = 3;
/** A second until telemetry is sent, and as long again for it to be acknowledged. */
const UNSENT_SECONDS = 2;

export interface Plan {
  k6: string;
  studies: { name: string; service: string; load: Load; rate: number }[];
  fault: Fault;
  /** How long the load goes on after the fault should have been mended. */
  afterSeconds: number;
  random(): number;
}

export async function trial(
  rig: Rig,
  { k6, studies, fault, afterSeconds, random }: Plan,
  defer: Defer,
): Promise<Observed[]> {
  const stack = await untilWhole(rig);
  const seconds = CALM_SECONDS + fault.seconds + (fault.mendSeconds ?? 0) + afterSeconds;
  const runs = [];
  for (const study of studies)
    runs.push({
      ...study,
      traffic: await prepareTraffic(stack, study.load, { rate: study.rate, seconds }, defer),
    });
  await catchUp(stack.status.services, stack.secret);

  const surge =
    fault.surge && ({ after: CALM_SECONDS, seconds: fault.seconds, factor: fault.surge } satisfies Surge);
  const { ended } = await startTogether(
    k6,
    runs,
    { CHAOS: "1", SURGE: surge ? JSON.stringify(surge) : "" },
    defer,
  );
  await sleep(1000 * (CALM_SECONDS - (surge ? 0 : random())));

  const beganAtMs = Date.now();
  const endure = () => sleep(beganAtMs + 1000 * fault.seconds - Date.now());
  const pick = <Item>(items: Item[]) => {
    const item = items[Math.floor(random() * items.length)];
    if (item === undefined) throw new Error("There is nothing to break");
    return item;
  };
  const happened = await fault.inflict({ rig, stack, loads: studies.map(({ load }) => load), pick, endure });
  const mendedAtMs = Date.now();
  const caughtUpAtMs = await Promise.all(
    runs.map(({ service }) => catchUp(instancesOf(stack, service), stack.secret).then(Date.now)),
  );
  await ended;

  const after = await untilWhole(rig);
  await catchUp(after.status.services, after.secret);
  const db = openDb(after.status.backing.postgres, { statement_timeout: 0, query_timeout: 0 });
  defer(() => db.$client.end());
  const observed: Observed[] = [];
  for (const [i, { name, service, load, rate, traffic }] of runs.entries()) {
    const harm = { ...fault.harm, unsent: fault.losesTelemetry ? UNSENT_SECONDS * rate : 0 };
    observed.push({
      ...{ study: name, rate, happened, beganAtMs, mendedAtMs, caughtUpAtMs: caughtUpAtMs[i] ?? 0 },
      outlivesPostgres: load.outlivesPostgres ?? [],
      megabytes: await megabytesOf([...instancesOf(after, service), ...instancesOf(after, "gateway")]),
      ...(await auditAndProve(db, load, traffic, harm)),
    });
  }
  return observed;
}

const instancesOf = ({ status }: Stack, service: string) =>
  status.services.filter(({ name }) => name === service);

/** Of the largest. */
async function megabytesOf(instances: { pid: number | null }[]): Promise<number> {
  const { stdout } = await execa("ps", ["-o", "rss=", "-p", instances.map(({ pid }) => pid).join()], {
    lines: true,
  });
  return Math.max(...stdout.map(Number)) / 1024;
}

const UNDO = new Error("Rolled back on purpose");

/** Audits, and then shows that the audit would notice an acknowledged write being taken away. */
async function auditAndProve(db: Db, load: Load, { userId, prepared, lines }: Traffic, harm: Harm) {
  const answers: Answer[] = [];
  const ledger: unknown[] = [];
  const isAnswer = (line: unknown): line is Answer => Array.isArray(line);
  for await (const line of lines()) {
    if (isAnswer(line)) answers.push(line);
    else ledger.push(line);
  }
  const audit = await load.audit(db, userId, ledger, prepared, harm);

  const history = load.history?.(ledger) ?? [];

  // With no allowance, which might excuse the loss, and before as well as after, so that only the loss differs.
  const strict = await load.audit(db, userId, ledger, prepared);
  let noticesLoss = false;
  await transaction(db, async (tx) => {
    await load.lose(tx, ledger, prepared);
    const { claims } = await load.audit(tx, userId, ledger, prepared);
    noticesLoss = claims.some(({ holds, value }, i) => !holds && value > (strict.claims[i]?.value ?? 0));
    throw UNDO;
  }).catch((error) => (error === UNDO ? undefined : Promise.reject(error)));
  return { answers, audit, noticesLoss, history };
}
