// A stack that exists to be broken: the real launcher, on a data directory of its own, with two instances of each
// service under test. It reaches each server through a link that can be slowed. No URL in the environment is read.
import { join } from "node:path";
import { type Defer, until } from "@casebook/platform/flow";
import { faultyLink } from "@casebook/platform/lab";
import {
  Child,
  freePort,
  type Installing,
  kafkaServer,
  Scratch,
  type Server,
} from "@casebook/platform/servers";
import { findStack } from "../client.ts";
import { Home } from "../home.ts";
import { askLauncher, type Stack } from "../launcher/control.ts";
import { FEWEST_INSTANCES } from "../studies.ts";

const OUTSIDE =
  /^(DATABASE_URL|REDIS_URL|KAFKA_|S3_|OTEL_|GATEWAY_|DRIVE_COLD_BLOBS|SHORTENER_ORIGIN|NOTIFICATIONS_|CASEBOOK_(?!CACHE$|PORT_RANGE$))/;

export type ServerName = "postgres" | "redis" | "kafka";
type Link = Awaited<ReturnType<typeof faultyLink>>;

export interface Rig {
  /** The services that run twice. */
  services: string[];
  launcher: Child;
  stack(): Promise<Stack>;
  /** A cluster's servers are the launcher's own, and have no links. */
  server(name: ServerName): Server & { link: Link };
}

async function linkedServers(scratch: Scratch, installing: Installing, defer: Defer) {
  async function linked(name: "postgres" | "redis") {
    const server = await scratch.server(name);
    return { ...server, link: await faultyLink(server.url, defer) };
  }
  // Clients go wherever the broker tells them, so it must know its link before it starts.
  async function kafka() {
    const port = await freePort();
    const link = await faultyLink(`kafka://127.0.0.1:${port}`, defer);
    const directory = join(scratch.directory, "kafka");
    const node = {
      ...installing,
      name: "kafka",
      directory,
      logFile: `${directory}.log`,
      port,
      peerPort: await freePort(),
    };
    const server = await kafkaServer(
      node,
      [node],
      `advertised.listeners=PLAINTEXT://${new URL(link.url).host}`,
    );
    defer(() => server.child.stop());
    await server.child.start();
    return { ...server, link };
  }
  const [postgres, redis, broker] = await Promise.all([linked("postgres"), linked("redis"), kafka()]);
  return { postgres, redis, kafka: broker };
}

export async function buildRig(
  services: string[],
  options: Installing & { cluster?: boolean },
  defer: Defer,
): Promise<Rig> {
  // This process signs users in and asks the launcher too, and must not be led to another stack either.
  for (const name of Object.keys(process.env)) if (OUTSIDE.test(name)) delete process.env[name];
  const scratch = new Scratch(defer, options);
  const servers = options.cluster ? undefined : await linkedServers(scratch, options, defer);
  const env = {
    ...process.env,
    CASEBOOK_HOME: join(scratch.directory, "home"),
    CASEBOOK_PORT: String(await freePort()),
    ...(servers && {
      DATABASE_URL: servers.postgres.link.url,
      REDIS_URL: servers.redis.link.url,
      KAFKA_BROKERS: new URL(servers.kafka.link.url).host,
    }),
  };
  const home = new Home(env);
  const shape = options.cluster
    ? ["--cluster"]
    : services.flatMap((service) => ["--scale", `${service}=${FEWEST_INSTANCES[service] ?? 2}`]);
  const launcher = new Child({
    name: "launcher",
    command: [
      process.execPath,
      process.argv[1] ?? "",
      "up",
      ...services,
      ...shape,
      ...(options.yes ? ["--yes"] : []),
    ],
    cwd: process.cwd(),
    logFile: join(scratch.directory, "launcher.log"),
    env,
    isReady: async () => Boolean((await askLauncher(home))?.stack),
  });
  defer(() => launcher.stop());
  await launcher.start();

  return {
    services,
    launcher,
    stack: () => findStack(home),
    server(name) {
      if (!servers) throw new Error(`A cluster has no link to ${name}`);
      return servers[name];
    },
  };
}

/** The stack, once every process in it is ready and none is among those that were `ended`. */
export const untilWhole = (rig: Rig, ended: (number | null)[] = []): Promise<Stack> =>
  until(
    "every process to be ready",
    async () => {
      const stack = await rig.stack();
      const all = [...stack.status.services, ...stack.status.servers];
      return all.every(({ pid, ready }) => ready && !ended.includes(pid)) ? stack : undefined;
    },
    90_000,
  );
