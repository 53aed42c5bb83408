// `casebook status`, `logs`, `psql` and `redis`: looking inside a running stack.
import { Fixable } from "@casebook/platform/flow";
import { beside, findProgram, PROGRAMS } from "@casebook/platform/servers";
import { execa } from "execa";
import { markdownTable } from "markdown-table";
import { findStack } from "../client.ts";
import type { Home } from "../home.ts";
import { logFiles } from "../launcher/logs.ts";
import { choose } from "../studies.ts";
import { progress } from "../terminal.ts";

/** The shells trust the certificates that the services do. */
const AUTHORITY = process.env.NODE_EXTRA_CA_CERTS;

/** Apart, so that the password stays off screens and command lines. */
function splitPassword(address: string): { url: string; password: string } {
  const url = new URL(address);
  const password = decodeURIComponent(url.password);
  url.password = "";
  return { url: url.href, password };
}

/** For people: no password, and for a bucket its server. */
function addressOf(url: string): string {
  if (!url.includes("@")) return url;
  return new URL(url).searchParams.get("endpoint") ?? splitPassword(url).url;
}

export async function status(home: Home, { json }: { json?: boolean }): Promise<void> {
  const { status } = await findStack(home);
  const { blobs } = status.backing;
  const backing = { ...status.backing, blobs: blobs?.startsWith("s3:") ? splitPassword(blobs).url : blobs };
  if (json) return console.log(JSON.stringify({ ...status, backing }, null, 2));
  const rows = [
    ...status.services.map((service) => ({ ...service, role: undefined })),
    ...status.servers,
  ].map(({ name, url, pid, ready, role }) => [
    role ? `${name} (${role})` : name,
    ready ? "ready" : "NOT READY",
    String(pid ?? ""),
    addressOf(url),
  ]);
  console.log(`Gateway ${status.url}, events on ${status.events === "kafka" ? "Kafka" : "Redis Streams"}\n`);
  console.log(markdownTable([["name", "state", "pid", "address"], ...rows]));
}

async function handOver(program: string, args: string[], options: { env?: NodeJS.ProcessEnv; cwd?: string }) {
  process.on("SIGINT", () => {}); // Ctrl-C is the program's to act on: in psql it only cancels a query.
  process.exitCode =
    (await execa(program, args, { ...options, stdio: "inherit", reject: false })).exitCode ?? 1;
}

export async function logs(
  home: Home,
  name: string | undefined,
  options: { follow?: boolean; lines: number },
) {
  if (process.env.CASEBOOK_URL) throw new Fixable('This stack has no launcher: use "docker compose logs".');
  const all = home.exists ? await logFiles(home) : [];
  if (all.length === 0) throw new Fixable('There are no logs yet: start Casebook with "npm start".');
  const named = (name: string) =>
    all.filter((file) => file.replace(/(-\d+)?\.log$/, "") === name || file === `${name}.log`);
  const names = all.map((file) => file.replace(/\.log$/, ""));
  const files = name
    ? choose("log", name, Object.fromEntries(names.map((name) => [name, named(name)])))
    : all;
  await handOver("tail", ["-n", String(options.lines), ...(options.follow ? ["-F"] : []), ...files], {
    cwd: home.path("logs"),
  });
}

export async function psql(home: Home, args: string[]): Promise<void> {
  const { url, password } = splitPassword((await findStack(home)).status.backing.postgres);
  const program = beside(await findProgram(PROGRAMS.postgres, { progress }), "psql");
  await handOver(program, ["--dbname", url, ...args], {
    env: { PGSSLROOTCERT: process.env.PGSSLROOTCERT ?? AUTHORITY, ...(password && { PGPASSWORD: password }) },
    cwd: process.env.INIT_CWD,
  });
}

export async function redis(home: Home, args: string[]): Promise<void> {
  const { url, password } = splitPassword((await findStack(home)).status.backing.redis);
  const { protocol, username, hostname, port, pathname, searchParams } = new URL(url);
  const where = ["-h", hostname, "-p", port || "6379", "-n", pathname.slice(1) || "0"];
  const how = [
    ...(username ? ["--user", decodeURIComponent(username)] : []),
    ...(protocol === "rediss:" ? ["--tls", ...(AUTHORITY ? ["--cacert", AUTHORITY] : [])] : []),
    ...(searchParams.has("cluster") ? ["-c"] : []),
  ];
  const program = beside(await findProgram(PROGRAMS.redis, { progress }), "redis-cli");
  await handOver(program, [...where, ...how, ...args], { env: password ? { REDISCLI_AUTH: password } : {} });
}
