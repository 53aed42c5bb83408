// Brings a stack up, in order: servers, services, demo data. What it defers takes the stack down in reverse.

import { buildPages } from "@casebook/console/build";
import type { Defer } from "@casebook/platform/flow";
import type { Child } from "@casebook/platform/servers";
import {
  eventLogSettings,
  hostSettings,
  originOf,
  port,
  readSettings,
  serverUrls,
} from "@casebook/platform/service";
import { placeServices } from "../bundle.ts";
import { catchUp, seed, untilRouted } from "../client.ts";
import type { Home } from "../home.ts";
import { IS_CHECKOUT } from "../layout.ts";
import { ROOT, SERVICES } from "../studies.ts";
import { type Backing, BackingServers, type EventLog } from "./backing.ts";
import { moveBlobs } from "./blobs.ts";
import { type Stack, takeControl } from "./control.ts";
import { headcount, planFleet, publicPorts } from "./fleet.ts";
import { capLogs } from "./logs.ts";
import { restartOnEdit } from "./watch.ts";

export const launchSettings = serverUrls.partial().extend({
  ...eventLogSettings.shape,
  ...hostSettings.shape,
  CASEBOOK_PORT: port.default(8080),
  CASEBOOK_SHORT_PORT: port.optional(),
});

export interface LaunchOptions {
  services: string[];
  scale: Record<string, number>;
  events?: "kafka" | "redis";
  /** Left out, the stack stays as it last ran. */
  cluster?: boolean;
  watch?: boolean;
  yes?: boolean;
}

/** Every setting of the event log, so that those of an outside Kafka reach no private one. */
function eventLogEnv(kind: EventLog, { url }: Backing): Record<string, string> {
  const inherited = Object.keys(eventLogSettings.shape).map((name) => {
    const applies = kind === "outside" || !name.startsWith("KAFKA_");
    return [name, (applies && process.env[name]) || ""];
  });
  return {
    ...Object.fromEntries(inherited),
    KAFKA_BROKERS: kind === "redis" ? "" : url,
    CASEBOOK_STREAMS_URL: kind === "redis" ? url : "",
  };
}

export async function launch(
  home: Home,
  options: LaunchOptions,
  defer: Defer,
  progress: (message: string) => void,
): Promise<void> {
  const settings = readSettings(launchSettings, process.env);
  const cluster = options.cluster ?? (home.exists && home.state.cluster === true);
  const counts = headcount(home, options.services, options.scale, cluster ? 2 : 1);
  home.create();

  let describe = async (): Promise<Stack | undefined> => undefined;
  const noteChildren = await takeControl(home, defer, () => describe());
  const ports = await publicPorts(home, settings.CASEBOOK_PORT, settings.CASEBOOK_SHORT_PORT);
  defer(capLogs(home).stop);

  const children: Child[] = [];
  /** Starts processes side by side, and returns the way to stop them early. */
  async function start(group: { child: Child }[]) {
    const started = group.map(({ child }) => child);
    for (const child of started) {
      children.push(child);
      child.onChange = (crashed) => {
        if (crashed)
          progress(`${child.name} exited, and is being restarted (see "casebook logs ${child.name}")`);
        else noteChildren(children.flatMap(({ pid }) => pid ?? []));
      };
    }
    const stop = () => Promise.all(started.map((child) => child.stop()));
    defer(stop);
    const kinds = new Set(started.map(({ name }) => name.replace(/-\d+$/, "")));
    progress(`Starting ${[...kinds].join(", ") || "no servers: all are outside"}`);
    await Promise.all(started.map((child) => child.start()));
    return stop;
  }
  async function startServers(servers: Backing[]) {
    const stop = await start(servers.flatMap(({ nodes }) => nodes));
    for (const server of servers) await server.form?.();
    return stop;
  }

  const backing = new BackingServers(home, cluster, { yes: options.yes, progress });
  progress(`${home.state.events ? "Using" : "Setting up"} ${home.directory}`);
  await placeServices(home.path("bundle"), options.watch);
  const postgres = await backing.postgres();
  const redis = await backing.redis();
  const events = await backing.chooseEventLog(options.events);
  const eventLog = await backing.eventLog(events.use);
  const blobs = backing.chooseBlobStore();
  const blobStore = await backing.blobStore(blobs.use);
  const servers = [postgres, redis, eventLog, blobStore];
  await Promise.all([startServers(servers), IS_CHECKOUT && buildPages(ROOT, progress)]);

  if (blobs.empty) {
    const old = await backing.blobStore(blobs.empty);
    const stopOld = old.nodes.length > 0 ? await startServers([old]) : undefined;
    await moveBlobs(old.url, blobStore.url, () => home.remember({ blobs: blobs.use }), progress);
    await stopOld?.();
  }

  const secret = process.env.CASEBOOK_SECRET || home.secret("tokens");
  const envFor = (kind: EventLog, log: Backing) => ({
    ...process.env,
    DATABASE_URL: postgres.url,
    REDIS_URL: redis.url,
    ...eventLogEnv(kind, log),
    CASEBOOK_SECRET: secret,
    CASEBOOK_BLOBS: blobStore.url,
    NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} ${options.watch ? "--enable-source-maps" : ""}`,
  });

  if (events.drain) {
    progress(`Draining the old event log (${events.drain}) before moving to ${events.use}`);
    const oldLog = await backing.eventLog(events.drain);
    const stopOldLog = await startServers([oldLog]);
    // Every consumer, but no gateway, so that no new work arrives through the front door.
    const everyone = new Map(
      Object.keys(SERVICES).flatMap((name) =>
        ["gateway", "console", "kv"].includes(name) ? [] : [[name, 1]],
      ),
    );
    const consumers = await planFleet(
      home,
      everyone,
      { ...ports, short: await home.port("draining") },
      envFor(events.drain, oldLog),
    );
    const stopConsumers = await start(consumers);
    await catchUp(consumers, secret);
    await stopConsumers();
    await stopOldLog();
  }
  home.remember({ [home.hasGuest ? "guestEvents" : "events"]: events.use, cluster });
  if (cluster) progress('This stack is a cluster. "casebook up --no-cluster" makes it single servers again.');
  if (events.use === "redis")
    progress('Events are on Redis Streams, not Kafka. "casebook up --events kafka" moves them.');

  const fleet = await planFleet(home, counts, ports, envFor(events.use, eventLog));
  await start(fleet);
  const url = originOf(settings.CASEBOOK_LISTEN_HOST, ports.gateway, "127.0.0.1");
  const stateOf = async (child: Child) => ({ pid: child.pid ?? null, ready: await child.isReady() });
  const running = async (): Promise<Stack> => ({
    secret,
    eventLog: eventLogEnv(events.use, eventLog),
    status: {
      url,
      events: events.use === "redis" ? "redis" : "kafka",
      backing: {
        postgres: postgres.url,
        redis: redis.url,
        kafka: events.use === "redis" ? null : eventLog.url,
        blobs: blobStore.url,
      },
      services: await Promise.all(
        fleet.map(async ({ service, url, child }) => ({ name: service, url, ...(await stateOf(child)) })),
      ),
      servers: await Promise.all(
        servers
          .flatMap(({ nodes }) => nodes)
          .map(async ({ url, child, role }) => ({
            name: child.name,
            url,
            ...(await stateOf(child)),
            role: await role?.().catch(() => undefined),
          })),
      ),
    },
  });

  const stack = await running();
  await untilRouted(stack);
  // An outside database is someone's own, and is seeded only on request.
  if (!settings.DATABASE_URL) await seed(stack, home, progress);
  if (options.watch) defer(await restartOnEdit(home, fleet, progress));
  describe = running;
  defer(() => {
    describe = async () => undefined;
  });
}
