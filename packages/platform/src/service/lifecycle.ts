// Starts a service from its settings, in a process of its own or inside a test. It stops in the order that
// loses nothing: unready, hand over, drain HTTP, workers, clients.
import { createServer, type RequestListener } from "node:http";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { PgTable } from "drizzle-orm/pg-core";
import type { RequestHandler } from "express";
import type { z } from "zod";
import { Blobs, blobsAt, locationOf } from "../blobs/index.ts";
import { type Db, migrate, openDb, sweep } from "../db/index.ts";
import { Events, openEventLog } from "../events/index.ts";
import { createLog, type Defer, Fixable, type Log, Teardown, type Worker } from "../flow/index.ts";
import { Identity, Users } from "../identity/index.ts";
import type { Redis, RedisOverrides } from "../redis/index.ts";
import { openTracing } from "../tracing/index.ts";
import { Forwarding } from "./address.ts";
import { createApp } from "./app.ts";
import type { Endpoint } from "./endpoints.ts";
import { drain, type Intercept, inTurns, listen, serverFor, stopKeepingAlive } from "./http.ts";
import { Instances } from "./instances.ts";
import { clientsOf, openMetrics, type Registry } from "./metrics.ts";
import { originOf, readSettings, serviceSettings } from "./settings.ts";
import { Timings } from "./timings.ts";
import { acceptUpgrades, type Upgrade } from "./upgrades.ts";

interface Context<Config> {
  config: Config;
  secret: string;
  log: Log;
  metrics: Registry;
  timings: Timings;
  db: Db;
  identity: Identity;
  users: Users;
  instances: Instances;
  forwarding: Forwarding;
  /** Undoes a step when the service stops, after its workers have, or if its start fails. */
  defer: Defer;
  /** These open a client, which is closed when the service stops. */
  openRedis(overrides?: RedisOverrides): Promise<Redis>;
  openEvents(): Promise<Events>;
  /** This service's own part of the blob store. */
  openBlobs(): Promise<Blobs>;
}

interface Parts {
  routes: Endpoint[];
  /** Plain Express, for what is not JSON in and JSON out. It gets the requests that no route took. */
  fallback?: RequestHandler;
  /** Sees each request before Express does, for a path so hot that routing would be much of its cost. */
  intercept?: Intercept;
  /** Takes WebSocket handshakes, on any path. */
  upgrade?: Upgrade;
  /** Ends sockets and long polls, once the gateways have stopped sending new ones. Then HTTP drains. */
  handOver?(): Promise<void>;
  /** A second port, served without Express. */
  secondOrigin?: { port: number; listener: RequestListener };
  /** Caught up and stopped in this order. */
  workers?: Worker[];
  /** Tables whose rows are deleted once their `expires_at` has passed. */
  expiring?: PgTable[];
}

export interface Service<Config = unknown> {
  name: string;
  /** The service's own settings. */
  config: z.ZodType<Config>;
  migrations?: URL;
  start(context: Context<Config>): Promise<Parts>;
}

export interface Running {
  url: string;
  /** The barrier: resolves once this instance's workers have dealt with everything up to now. */
  catchUp(): Promise<void>;
  stop(): Promise<void>;
}

export const defineService = <Config>(service: Service<Config>) => service;

export async function startService<Config>(
  service: Service<Config>,
  env: NodeJS.ProcessEnv,
): Promise<Running> {
  const teardown = new Teardown();
  try {
    return { ...(await assemble(service, env, teardown.defer)), stop: teardown.run };
  } catch (error) {
    await teardown.run();
    throw error;
  }
}

async function assemble<Config>(service: Service<Config>, env: NodeJS.ProcessEnv, defer: Defer) {
  const settings = readSettings(serviceSettings, env);
  const config = readSettings(service.config, env);
  const { CASEBOOK_SECRET: secret, CASEBOOK_LISTEN_HOST: host } = settings;
  const log = createLog(service.name, settings.LOG_LEVEL);
  const metrics = openMetrics();
  const timings = new Timings(metrics);
  const noteClient = clientsOf(metrics);
  const tracing = await openTracing(service.name, settings.OTEL_EXPORTER_OTLP_ENDPOINT, defer);

  await migrate(settings.DATABASE_URL, service);
  const db = openDb(settings.DATABASE_URL);
  defer(() => db.$client.end());
  noteClient("postgres");
  const identity = new Identity(db, log, secret);
  defer(() => identity.stop());
  const instances = new Instances(db);

  const parts = await service.start({
    config,
    secret,
    log,
    metrics,
    timings,
    db,
    identity,
    users: new Users(db),
    instances,
    forwarding: new Forwarding(secret),
    defer,
    async openRedis(overrides) {
      if (!settings.REDIS_URL) throw new Fixable(`${service.name} needs Redis: set REDIS_URL.`);
      const { openRedis } = await import("../redis/index.ts");
      const redis = await openRedis(settings.REDIS_URL, log, {
        keyPrefix: `${settings.CASEBOOK_NAMESPACE}:`,
        ...overrides,
      });
      defer(() => redis.disconnect());
      noteClient("redis");
      return redis;
    },
    async openBlobs() {
      const root = locationOf(settings) ?? settings.CASEBOOK_BLOBS;
      if (!root)
        throw new Fixable(`${service.name} stores files: set S3_BUCKET, or CASEBOOK_BLOBS to a directory.`);
      return Blobs.open(blobsAt(root, settings.CASEBOOK_NAMESPACE, service.name));
    },
    async openEvents() {
      const eventLog = await openEventLog(settings, log);
      defer(() => eventLog.close());
      noteClient("events");
      return new Events(eventLog, db, log, tracing);
    },
  });
  const workers = [...(parts.workers ?? []), sweep(db, log, parts.expiring ?? [])];
  for (const worker of workers.toReversed()) defer(() => worker.stop());
  async function catchUp() {
    for (const worker of [identity, ...workers]) await worker.catchUp?.();
  }
  await identity.catchUp();

  let ready = false;
  const app = createApp({
    ...parts,
    name: service.name,
    identity,
    metrics,
    timings,
    log,
    tracing,
    catchUp,
    isReady: () => ready,
  });

  const main = serverFor(app, parts.intercept, tracing);
  const servers = [main];
  defer(() => Promise.all(servers.map(drain)));
  const upgrades = parts.upgrade && acceptUpgrades(main, parts.upgrade, log);
  defer(() => upgrades?.closeAll());
  defer(() => {
    upgrades?.refuseNew();
    return parts.handOver?.();
  });
  const port = await listen(main, host, settings.CASEBOOK_LISTEN_PORT ?? 0);
  if (parts.secondOrigin) {
    const { listener } = parts.secondOrigin;
    const second = createServer(inTurns(tracing?.requests(listener) ?? listener));
    servers.push(second);
    await listen(second, host, parts.secondOrigin.port);
  }

  const url = originOf(
    settings.CASEBOOK_ADVERTISE_HOST ?? host,
    settings.CASEBOOK_ADVERTISE_PORT ?? port,
    hostname(),
  );
  const membership = await instances.join({ service: service.name, url, pid: process.pid }, log);
  defer(async () => {
    ready = false;
    servers.forEach(stopKeepingAlive);
    await membership.stop();
    await sleep(settings.CASEBOOK_DRAIN_MS);
  });
  ready = true;
  log.info(`Ready at ${url}`);
  return { url, catchUp };
}
