// Throwaway servers for tests, labs and benchmarks. Each starts when first asked for, on its own port and
// directory. The URLs in the environment are never read, so no experiment can touch real data.
import { randomBytes } from "node:crypto";
import { chmodSync, mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Defer } from "../flow/index.ts";
import type { Child, Cluster, Node, Server } from "./child.ts";
import { kafkaCluster, kafkaServer } from "./kafka.ts";
import { freePort } from "./ports.ts";
import { postgresServer } from "./postgres.ts";
import { findProgram, type Installing, type Program } from "./programs.ts";
import { redisServer } from "./redis.ts";
import { redisCluster } from "./redis-cluster.ts";
import { s3Server } from "./s3.ts";

export function scratchDirectory(defer: Defer): string {
  // Root's own TMPDIR may be out of reach of the user that runs Postgres.
  const directory = mkdtempSync(join(process.getuid?.() === 0 ? "/tmp" : tmpdir(), "casebook-"));
  chmodSync(directory, 0o711);
  defer(() => rm(directory, { recursive: true, force: true }));
  return directory;
}

type Kind = "postgres" | "redis" | "streams" | "kafka" | "s3";

export class Scratch {
  readonly directory: string;
  readonly #options: Installing;
  readonly #servers = new Map<Kind, Promise<Server>>();
  readonly #children: Child[] = [];
  readonly #password = randomBytes(16).toString("hex");
  #nodes = 0;

  constructor(defer: Defer, options: Installing = {}) {
    this.directory = scratchDirectory(defer);
    this.#options = options;
    defer(async () => {
      await Promise.allSettled(this.#servers.values());
      await Promise.all(this.#children.map((child) => child.stop()));
    });
  }

  server(kind: Kind): Promise<Server> {
    const server = this.#servers.get(kind) ?? this.#start(kind);
    this.#servers.set(kind, server);
    return server;
  }

  find(program: Program): Promise<string> {
    return findProgram(program, this.#options);
  }

  async url(kind: Kind): Promise<string> {
    return (await this.server(kind)).url;
  }

  /** A new cluster at each call: three brokers, or three Redis primaries with a replica each. */
  async cluster(kind: "kafka" | "redis"): Promise<Cluster> {
    const names = Array.from({ length: kind === "kafka" ? 3 : 6 }, () => `${kind}-${++this.#nodes}`);
    const places = await Promise.all(names.map((name) => this.place(name)));
    const cluster = await (kind === "kafka" ? kafkaCluster(places) : redisCluster(places, this.#password));
    await this.run(cluster.nodes);
    await cluster.form?.();
    return cluster;
  }

  /** With `run`, for a server that is set up in some other way. */
  async place(name: string): Promise<Node> {
    return {
      ...this.#options,
      name,
      directory: join(this.directory, name),
      logFile: join(this.directory, `${name}.log`),
      port: await freePort(),
      peerPort: await freePort(),
    };
  }

  async run(servers: Server[]): Promise<void> {
    this.#children.push(...servers.map(({ child }) => child));
    await Promise.all(servers.map(({ child }) => child.start()));
  }

  async #start(kind: Kind): Promise<Server> {
    const options = { ...(await this.place(kind)), password: this.#password };
    let server: Server;
    if (kind === "postgres") server = await postgresServer(options);
    else if (kind === "kafka") server = await kafkaServer(options);
    else if (kind === "s3") server = await s3Server({ ...options, portFor: () => freePort() });
    else server = await redisServer({ ...options, role: kind });
    await this.run([server]);
    return server;
  }
}
