// `casebook events`: what is in the event log, who is behind, and what could not be handled. It asks the log itself,
// so it works while the consumers are down.
import { DeadLetters, type EventLog, openEventLog } from "@casebook/platform/events";
import { createLog, Fixable, Teardown } from "@casebook/platform/flow";
import { eventLogSettings, readSettings } from "@casebook/platform/service";
import { markdownTable } from "markdown-table";
import { findStack } from "../client.ts";
import type { Home } from "../home.ts";
import { progress } from "../terminal.ts";

const CELL_LENGTH = 80;

/** An event holds users' text, which must not reach a terminal as control codes. */
function cell(text = ""): string {
  const plain = text.replace(/[\p{Cc}\p{Cf}]/gu, " ").replaceAll("|", "\\|");
  return plain.length > CELL_LENGTH ? `${plain.slice(0, CELL_LENGTH - 1)}…` : plain;
}

async function reach(env: NodeJS.ProcessEnv, suffix = ""): Promise<EventLog> {
  const settings = readSettings(eventLogSettings, env);
  settings.CASEBOOK_NAMESPACE += suffix;
  const eventLog = await openEventLog(settings, createLog("events", "silent"));
  await eventLog.ping().catch(async (cause) => {
    await eventLog.close();
    throw new Fixable('The event log cannot be reached: see "casebook status".', { cause });
  });
  return eventLog;
}

/** For a study's command, which may be on a machine that has no stack. */
export const openBeside = async (home: Home, namespace: string) =>
  reach(process.env.KAFKA_BROKERS ? process.env : (await findStack(home)).eventLog, `-${namespace}`);

const withLog = (home: Home, work: (eventLog: EventLog) => Promise<void>) =>
  Teardown.after(async (defer) => {
    const eventLog = await reach((await findStack(home)).eventLog);
    defer(() => eventLog.close());
    await work(eventLog);
  });

async function lettersOf(eventLog: EventLog, group: string): Promise<DeadLetters> {
  const all = await DeadLetters.all(eventLog);
  const found = all.find((letters) => letters.group === group);
  if (found) return found;
  const others = all.length > 0 ? `: choose from ${all.map(({ group }) => group).join(", ")}` : "";
  throw new Fixable(`The group "${group}" has had no dead letters${others}.`);
}

export const topics = (home: Home, { json }: { json?: boolean }) =>
  withLog(home, async (eventLog) => {
    const dead = new Map<string, number>();
    for (const letters of await DeadLetters.all(eventLog))
      dead.set(letters.group, (await letters.list(0)).count);
    const reports = (await eventLog.topics())
      .filter(({ name }) => !dead.has(name.replace(/\.dead$/, "")) || !name.endsWith(".dead"))
      .sort((a, b) => a.name.localeCompare(b.name))
      .map((topic) => ({
        ...topic,
        groups: topic.groups.map((group) => ({ ...group, dead: dead.get(group.name) ?? 0 })),
      }));
    if (json) return console.log(JSON.stringify(reports, null, 2));
    const rows = reports.flatMap(({ name, published, groups }) =>
      groups.length === 0
        ? [[name, published, "", "", ""]]
        : groups.map((group) => [name, published, group.name, group.lag, group.dead]),
    );
    const header = ["topic", "published", "group", "lag", "dead letters"];
    console.log(markdownTable([header, ...rows.map((row) => row.map(String))], { align: [..."lrlrr"] }));
  });

export const dead = (home: Home, group: string | undefined, options: { json?: boolean; limit: number }) =>
  withLog(home, async (eventLog) => {
    const shown = [];
    for (const some of group ? [await lettersOf(eventLog, group)] : await DeadLetters.all(eventLog)) {
      const { count, letters } = await some.list(options.limit);
      if (count > letters.length) progress(`${some.group} has ${count}: raise --limit to see them all.`);
      shown.push(...letters.map((letter) => ({ group: some.group, ...letter })));
    }
    if (options.json) return console.log(JSON.stringify(shown, null, 2));
    if (shown.length === 0) return progress("No dead letter is waiting.");
    const rows = shown.map(({ group, failedAt, reason, key, value }) =>
      [group, failedAt, reason, key, value].map(cell),
    );
    console.log(markdownTable([["group", "failed at", "reason", "key", "event"], ...rows]));
  });

export const replay = (home: Home, group: string) =>
  withLog(home, async (eventLog) => {
    const { replayed, kept } = await (await lettersOf(eventLog, group)).replay();
    console.log(`Replayed ${replayed} to ${group}.`);
    if (kept > 0)
      progress(`Kept ${kept} that no consumer could read: "casebook events drop ${group}" discards them.`);
  });

export const drop = (home: Home, group: string) =>
  withLog(home, async (eventLog) => {
    console.log(`Dropped ${await (await lettersOf(eventLog, group)).drop()} of ${group}.`);
  });
