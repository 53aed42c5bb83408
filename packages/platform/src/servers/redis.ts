// A private Redis, in one of two roles that must not share a process: a cache may evict and forget,
// and an event log may do neither.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Redis } from "ioredis";
import { Child, type Place, type Server } from "./child.ts";
import { findProgram, PROGRAMS } from "./programs.ts";

const ROLES = {
  redis: ["maxmemory 256mb", "maxmemory-policy allkeys-lru"],
  streams: ["maxmemory 1gb", "maxmemory-policy noeviction", "appendonly yes", "appendfsync always"],
};

interface Options extends Place {
  role: keyof typeof ROLES;
  password: string;
  name?: string;
  /** Further lines of its configuration. */
  settings?: string[];
}

/** One command, on a connection of its own. */
export async function ask(url: string, command: string, ...args: (string | number)[]): Promise<string> {
  const client = new Redis(url, { lazyConnect: true, retryStrategy: null, commandTimeout: 2000 });
  try {
    await client.on("error", () => {}).connect();
    return String(await client.call(command, ...args));
  } finally {
    client.disconnect();
  }
}

export async function redisServer({
  role,
  directory,
  logFile,
  port,
  password,
  name = role,
  settings = [],
  ...options
}: Options): Promise<Server> {
  const redis = await findProgram(PROGRAMS.redis, options);
  await mkdir(directory, { recursive: true, mode: 0o700 });
  // A file, because any user can read a command line.
  const config = join(directory, "redis.conf");
  const lines = ["bind 127.0.0.1", `port ${port}`, `requirepass ${password}`, 'save ""', "set-proc-title no"];
  await writeFile(config, [...lines, ...ROLES[role], ...settings].join("\n"), { mode: 0o600 });

  const url = `redis://:${password}@127.0.0.1:${port}`;
  const child = new Child({
    name,
    command: [redis, config],
    cwd: directory,
    logFile,
    isReady: async () => (await ask(url, "ping")) === "PONG",
  });
  return { url, child };
}
