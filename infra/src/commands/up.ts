// `casebook up`, `down` and `reset`: the life of a stack.
import { fork } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { Fixable, Teardown, until } from "@casebook/platform/flow";
import { consents, findKafka, findPostgres, findProgram, PROGRAMS } from "@casebook/platform/servers";
import { execa } from "execa";
import { z } from "zod";
import { findStack, seed, signInLink, untilRouted } from "../client.ts";
import type { Home } from "../home.ts";
import { askLauncher, clearLeftovers } from "../launcher/control.ts";
import { type LaunchOptions, launch } from "../launcher/launch.ts";
import { requireCheckout } from "../layout.ts";
import { onInterrupt, progress, spelled } from "../terminal.ts";

/** What a detached launcher tells the command that started it. */
const report = z.object({ progress: z.string().optional(), failure: z.string().optional() });
const IS_LAUNCHER = "CASEBOOK_DETACHED";

export async function up(home: Home, options: LaunchOptions & { detach?: boolean }): Promise<void> {
  if (process.env[IS_LAUNCHER]) return runDetached(home, options);
  if (options.watch) requireCheckout("--watch");
  const began = performance.now();
  if (process.env.CASEBOOK_URL) {
    // Docker Compose has started the processes. What is left of a start is the same.
    const stack = await findStack(home);
    await untilRouted(stack);
    if (process.env.CASEBOOK_SEED) await seed(stack, home, progress);
  } else if (await askLauncher(home)) {
    const wantsChange =
      options.services.length > 0 ||
      Object.keys(options.scale).length > 0 ||
      options.events ||
      options.watch ||
      (options.cluster !== undefined && options.cluster !== Boolean(home.state.cluster));
    if (wantsChange) throw new Fixable('Casebook is already running: stop it first with "casebook down".');
    progress("Casebook is already running.");
  } else {
    await (options.detach ? detach(home, options) : runLauncher(home, options, progress));
    progress(
      `Ready in ${((performance.now() - began) / 1000).toFixed(1)} s. ${options.detach ? '"casebook down"' : "Ctrl-C"} stops it.`,
    );
  }
  const stack = await findStack(home);
  console.log(`\n  Gateway  ${stack.status.url}\n  Sign in  ${await signInLink(stack)}`);
  console.log(spelled('  Next     "casebook load shortener"\n').replaceAll('"', ""));
}

/** Resolves when the stack is ready. This process then lives on as its launcher, until a signal. */
async function runLauncher(
  home: Home,
  options: LaunchOptions,
  say: (message: string) => void,
): Promise<void> {
  const teardown = new Teardown();
  let stopping: Promise<never> | undefined;
  onInterrupt(() => {
    if (!stopping) say("Stopping");
    stopping ??= teardown.run().then(() => process.exit(0));
  });
  await launch(home, options, teardown.defer, say).catch(async (error) => {
    await (stopping ?? teardown.run());
    throw error;
  });
}

async function detach(home: Home, options: LaunchOptions): Promise<void> {
  home.create();
  if (process.stdin.isTTY) {
    // The launcher will have no terminal, so whatever needs asking is asked now. It reports what is missing.
    const { DATABASE_URL, REDIS_URL, KAFKA_BROKERS, S3_BUCKET } = process.env;
    const installing = { yes: options.yes, progress };
    if (!DATABASE_URL) await findPostgres(home.path("postgres"), installing);
    if (!REDIS_URL) await findProgram(PROGRAMS.redis, installing);
    if (!S3_BUCKET && options.cluster) await findProgram(PROGRAMS.seaweedfs, installing);
    if (!KAFKA_BROKERS && (options.events ?? home.state.events) !== "redis")
      await findKafka(installing).catch(() => {});
  }
  const log = openSync(home.logFile("launcher"), "a", 0o600);
  const [, script = "", ...argv] = process.argv;
  const launcher = fork(script, argv, {
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
    env: { ...process.env, [IS_LAUNCHER]: "1" },
  });
  let failure: string | undefined = `The launcher ended: see ${home.logFile("launcher")}.`;
  launcher.on("message", (message) => {
    const said = report.parse(message);
    if (said.progress) progress(said.progress);
    else failure = said.failure;
  });
  await once(launcher, "disconnect");
  launcher.unref();
  if (failure) throw new Fixable(failure);
}

async function runDetached(home: Home, options: LaunchOptions): Promise<void> {
  const tell = (message: z.infer<typeof report>) =>
    new Promise((sent) => process.send?.(message, undefined, undefined, sent));
  // Ctrl-C on the command, before the stack is ready, calls the start off.
  const abandon = () => process.kill(process.pid, "SIGTERM");
  process.once("disconnect", abandon);
  try {
    await runLauncher(home, options, (message) => {
      progress(message);
      if (process.connected) void tell({ progress: message });
    });
  } catch (error) {
    if (error instanceof Fixable) await tell({ failure: error.message });
    throw error;
  }
  process.off("disconnect", abandon);
  await tell({});
  process.disconnect();
}

export async function down(home: Home): Promise<void> {
  if (process.env.CASEBOOK_URL)
    throw new Fixable('This stack has no launcher: use "docker compose down", with --volumes to reset it.');
  const launcher = await askLauncher(home);
  if (launcher) {
    process.kill(launcher.pid, "SIGTERM");
    // A process that has ended but has not been collected yet shows as Z.
    const state = async () =>
      (await execa("ps", ["-o", "stat=", "-p", String(launcher.pid)], { reject: false })).stdout;
    await until(
      "the launcher to stop",
      async () =>
        (await askLauncher(home))?.pid !== launcher.pid && !/^\s*[^Z\s]/.test((await state()) ?? ""),
      90_000,
    );
  }
  await clearLeftovers(home);
  progress(launcher ? "Stopped." : "Casebook is not running.");
}

export async function reset(home: Home, { yes }: { yes?: boolean }): Promise<void> {
  if (!yes && !(await consents(`Delete all of Casebook's data in ${home.directory}?`))) {
    throw new Fixable(`Nothing was deleted: pass --yes to delete Casebook's data in ${home.directory}.`);
  }
  await down(home);
  home.erase();
  progress(`Deleted Casebook's data in ${home.directory}.`);
}
