// What Docker would do with the Dockerfile and the Compose file, done without an engine: the same steps and commands,
// as plain processes. The servers are private ones and not their images, and each container's port is a free one.
import assert from "node:assert/strict";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import type { Defer } from "@casebook/platform/flow";
import { Child, freePort, Scratch } from "@casebook/platform/servers";
import { execa } from "execa";
import { neutralEnv } from "../e2e/stack.ts";
import { ROOT, read } from "../rules/repository.ts";
import { composeServices } from "./compose.ts";

/** The stage that every container runs. The one after it only adds Debian's packages and k6. */
const STAGE = /^FROM .* AS services$(.*?)^FROM /ms.exec(read("infra/Dockerfile"))?.[1] ?? "";
const argumentsOf = (instruction: string) =>
  [...STAGE.matchAll(new RegExp(`^${instruction} (.+)`, "gm"))].map(([, rest = ""]) => rest);

/** `COPY . .`: the checkout, less what .dockerignore names. */
export async function copyContext(to: string): Promise<void> {
  const patterns = read(".dockerignore").trim().split("\n");
  const isIgnored = (path: string) =>
    patterns.some((pattern) =>
      pattern.startsWith("**/") ? path.endsWith(pattern.slice(2)) : path === `/${pattern}`,
    );
  await cp(ROOT, to, { recursive: true, filter: (path) => !isIgnored(path.slice(ROOT.length - 1)) });
}

/** `app` stands for /app. */
export async function buildImage(app: string, PATH: string): Promise<void> {
  await copyContext(app);
  // The first step makes the image's directories, as root.
  const [makeDirectories, ...steps] = argumentsOf("RUN");
  assert.match(makeDirectories ?? "", /^install -d /);
  assert.notDeepEqual(steps, []);
  for (const step of steps) await execa("sh", ["-c", step], { cwd: app, env: { PATH } });
}

export async function runContainers(app: string, PATH: string, defer: Defer): Promise<void> {
  const [port, shortPort] = [String(await freePort()), String(await freePort())];
  const containers = await composeServices({ CASEBOOK_PORT: port, CASEBOOK_SHORT_PORT: shortPort });
  const scratch = new Scratch(defer);
  const [DATABASE_URL, REDIS_URL, KAFKA_BROKERS] = await Promise.all([
    scratch.url("postgres"),
    scratch.url("redis"),
    scratch.url("kafka"),
  ]);
  const home = join(scratch.directory, "home");
  const entrypoint: string[] = JSON.parse(argumentsOf("ENTRYPOINT").join().replaceAll("/app", app));

  const waiting = new Set(Object.keys(containers).filter((name) => containers[name]?.build));
  function take(name: string, listenPort = port) {
    const { command, environment, healthcheck } = containers[name] ?? assert.fail(`Compose has no ${name}`);
    waiting.delete(name);
    const settings = Object.entries(environment ?? {}).flatMap(([key, value]) =>
      value === null ? [] : [[key, value.replace("/var/lib/casebook", home)]],
    );
    const env = {
      ...neutralEnv(),
      ...Object.fromEntries(settings),
      ...{ PATH, CASEBOOK_HOME: home, DATABASE_URL, REDIS_URL, KAFKA_BROKERS },
      ...{ CASEBOOK_LISTEN_HOST: "127.0.0.1", CASEBOOK_LISTEN_PORT: listenPort },
    };
    const check = healthcheck?.test.slice(1).map((word) => word.replace(`:${port}/`, `:${listenPort}/`));
    const run = ([program = "", ...args]: string[]) => execa(program, args, { env, extendEnv: false });
    return { command: [...entrypoint, ...(command ?? [])], env, run, check: check ?? [] };
  }
  async function runToEnd(name: string): Promise<string> {
    const { run, command } = take(name);
    return (await run(command)).stdout;
  }
  async function serve(name: string): Promise<void> {
    const listenPort = name === "gateway" ? port : String(await freePort());
    const { command, env, run, check } = take(name, listenPort);
    const isReady = async () => (await fetch(`http://127.0.0.1:${listenPort}/readyz`)).ok;
    const child = new Child({ name, command, env, isReady, logFile: join(scratch.directory, `${name}.log`) });
    defer(() => child.stop());
    await child.start();
    await run(check);
  }

  await runToEnd("secrets");
  await Promise.all([...waiting].filter((name) => containers[name]?.command?.[0] === "serve").map(serve));
  assert.match(await runToEnd("welcome"), /Sign in/);
  assert.match(await runToEnd("casebook"), /^Usage: casebook/);
  assert.deepEqual([...waiting], [], "Some of Casebook's containers were not run");
  assert.match(await (await fetch(`http://127.0.0.1:${port}`)).text(), /<script/);
}
