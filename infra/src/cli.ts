// The `casebook` command: its words, and nothing else. Each command is loaded when it is called.
import { readFileSync } from "node:fs";
import { InvalidArgumentError, Option, program } from "commander";
import { Home } from "./home.ts";
import { ROOT } from "./layout.ts";
import { STUDIES } from "./studies.ts";
import { fail, progress } from "./terminal.ts";

const MAX_INSTANCES = 16;
const UNIT_SECONDS: Record<string, number> = { "": 1, s: 1, m: 60, h: 3600 };

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,6}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 9999999.");
  return Number(text);
}

function seconds(text: string): number {
  const [, amount, unit = ""] = /^([1-9]\d{0,4})([smh]?)$/.exec(text) ?? [];
  if (!amount) throw new InvalidArgumentError("Give a time such as 30s, 10m or 1h.");
  return Number(amount) * (UNIT_SECONDS[unit] ?? 1);
}

/** Collects `name=number` pairs. */
const pairs =
  (fits: (value: number) => boolean, advice: string) =>
  (text: string, earlier: Record<string, number> = {}) => {
    const [, name, value] = /^(\w+)=(.+)$/.exec(text) ?? [];
    if (!name || !fits(Number(value))) throw new InvalidArgumentError(advice);
    return { ...earlier, [name]: Number(value) };
  };
const scale = pairs(
  (n) => Number.isInteger(n) && n >= 1 && n <= MAX_INSTANCES,
  `Give a service and 1 to ${MAX_INSTANCES} instances, such as shortener=2.`,
);
const assumption = pairs(
  (n) => Number.isFinite(n) && n > 0,
  "Give a name and a number above 0, such as links=1e9.",
);

const home = new Home();
const yes = ["--yes", "install missing programs with brew or apt without asking"] as const;
const life = () => import("./commands/up.ts");
const inspect = () => import("./commands/inspect.ts");
const client = () => import("./client.ts");

program
  .name("casebook")
  .description("The system-design curriculum as one running system")
  .version(JSON.parse(readFileSync(new URL("package.json", ROOT), "utf8")).version)
  .enablePositionalOptions();

program
  .command("up")
  .description("start the servers and the services")
  .argument("[service...]", "only these, with accounts, gateway and console")
  .option("--detach", "keep running in the background")
  .option("--watch", "restart a service when its source is edited")
  .option("--scale <service=N>", "run several instances", scale)
  .option("--cluster", "run three brokers, a Redis Cluster, S3 and two of each service, from now on")
  .option("--no-cluster", "go back to single servers")
  .addOption(new Option("--events <log>", "move to this event log").choices(["kafka", "redis"]))
  .option(...yes)
  .action(async (services, options) => (await life()).up(home, { scale: {}, ...options, services }));

program
  .command("down")
  .description("stop everything, and keep the data")
  .action(async () => (await life()).down(home));

program
  .command("status")
  .description("show what is running")
  .option("--json", "as JSON, with the servers' passwords")
  .action(async (options) => (await inspect()).status(home, options));

program
  .command("logs")
  .description("show the logs of everything, or of one service or server")
  .argument("[name]")
  .option("-f, --follow", "keep showing new lines")
  .option("-n, --lines <N>", "lines of each log", wholeNumber, 50)
  .action(async (name, options) => (await inspect()).logs(home, name, options));

for (const [name, shell] of [
  ["psql", "psql"],
  ["redis", "redis-cli"],
] as const) {
  program
    .command(name)
    .description(`run ${shell} on the stack's server`)
    .argument("[argument...]")
    .allowUnknownOption()
    .passThroughOptions()
    .action(async (args) => (await inspect())[name](home, args));
}

const eventLog = () => import("./commands/events.ts");
const events = program
  .command("events")
  .description("show the topics, how far behind their consumers are, and dead letters");
events
  .command("topics", { isDefault: true })
  .description("show each topic with its consumer groups")
  .option("--json", "as JSON")
  .action(async (options) => (await eventLog()).topics(home, options));
events
  .command("dead")
  .description("list the events that a group, or any group, could not handle")
  .argument("[group]")
  .option("--limit <N>", "at most so many of each group", wholeNumber, 50)
  .option("--json", "as JSON, with each event whole")
  .action(async (group, options) => (await eventLog()).dead(home, group, options));
for (const [name, description] of [
  ["replay", "hand a group's dead letters to it again"],
  ["drop", "give up on a group's dead letters"],
] as const) {
  events
    .command(name)
    .description(description)
    .argument("<group>")
    .action(async (group) => (await eventLog())[name](home, group));
}

program
  .command("doctor")
  .description("check what a start depends on")
  .action(async () => (await import("./commands/doctor.ts")).doctor(home));

program
  .command("reset")
  .description("stop everything, and delete the data")
  .option("--yes", "do not ask")
  .action(async (options) => (await life()).reset(home, options));

program
  .command("seed")
  .description("make the demo data, even in an outside database")
  .action(async () => {
    const { findStack, seed } = await client();
    const stack = await findStack(home);
    home.create();
    await seed(stack, home, progress, true);
  });

program
  .command("token")
  .description("print a token, creating the user if needed")
  .argument("<handle>")
  .option("--operator", "one that may also operate the stack")
  .action(async (handle, { operator }) => {
    const { findStack, signIn } = await client();
    console.log(
      (await signIn(await findStack(home), handle, { operator, bearer: process.env.CASEBOOK_TOKEN })).token,
    );
  });

program
  .command("load")
  .description("send k6 traffic, then audit what was stored")
  .argument("<study>", 'a study, or "all"')
  .option("--rate <N>", "iterations a second", wholeNumber)
  .option("--duration <time>", "how long, such as 30s or 10m", seconds, 30)
  .option(...yes)
  .action(async (study, options) => (await import("./commands/load.ts")).load(home, study, options));

program
  .command("chaos")
  .description("inject faults under load, on a stack of its own, then audit")
  .argument("[study]", "only this one, at its full rate")
  .option("--fault <name>", "only this fault; may be repeated", (name, earlier: string[] = []) => [
    ...earlier,
    name,
  ])
  .option("--seed <N>", "picks the victims and the moments", wholeNumber, 1)
  .option("--history <file>", "write the calls on strong buckets there, as JSON Lines")
  .option("--cluster", "lose a broker and a Redis primary of a cluster")
  .option("--quick", "one short fault; only claims that are counts decide the exit code")
  .option("--json", "as JSON")
  .option("--record", "rewrite the figures in docs/faults.md")
  .option(...yes)
  .action(async (study, options) => (await import("./commands/chaos.ts")).chaos(study, options));

for (const [name, description] of [
  ["lab", "compare a study's design alternatives"],
  ["bench", "compare a study with its peers"],
] as const) {
  program
    .command(name)
    .description(description)
    .argument("[study[/name]]")
    .option("--quick", "small inputs; only claims that are counts decide the exit code")
    .option("--once", "one round, not three")
    .option("--json", "as JSON")
    .option("--record", "rewrite the figures in the case study")
    .option(...yes)
    .action(async (selector, options) =>
      (await import("./commands/experiments.ts"))[name](home, selector, options),
    );
}

program
  .command("estimate")
  .description("do a study's back-of-the-envelope sums")
  .argument("<study>")
  .option("--assume <name=N>", "change an assumption", assumption)
  .option("--json", "as JSON")
  .action(async (study, options) =>
    (await import("./commands/estimate.ts")).estimate(study, options.assume ?? {}, options),
  );

for (const [name, { commands }] of Object.entries(STUDIES)) {
  if (!commands) continue;
  const command = program.command(name).description(commands.description);
  const stack = async () => {
    const { accessTo, findStack } = await client();
    return accessTo(await findStack(home));
  };
  const beside = async (namespace: string) => (await eventLog()).openBeside(home, namespace);
  if (process.argv.includes(name)) (await commands.add())(command, { stack, eventLog: beside, progress });
}

// For the Docker image, which has no launcher to do it.
program.command("secrets", { hidden: true }).action(() => {
  home.create();
  for (const name of ["postgres", "redis", "tokens"] as const) home.secret(name);
});

await program.parseAsync().catch(fail);
