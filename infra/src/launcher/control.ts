// How other commands reach the launcher: a loopback port and a token, in a file that is also its lock.
// The file proves nothing by itself, since a killed launcher leaves it behind. An answer does.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { type Defer, Fixable } from "@casebook/platform/flow";
import { freePort } from "@casebook/platform/servers";
import { execa } from "execa";
import { z } from "zod";
import { type Home, writeWhole } from "../home.ts";

const record = z.object({ pid: z.int(), port: z.int(), token: z.string(), children: z.array(z.int()) });

export const stack = z.object({
  status: z.object({
    url: z.string(),
    events: z.enum(["kafka", "redis"]),
    backing: z.object({
      postgres: z.string(),
      redis: z.string(),
      kafka: z.string().nullable(),
      blobs: z.string().optional(),
    }),
    services: z.array(
      z.object({ name: z.string(), url: z.string(), pid: z.int().nullable(), ready: z.boolean() }),
    ),
    servers: z.array(
      z.object({
        name: z.string(),
        url: z.string(),
        pid: z.int().nullable(),
        ready: z.boolean(),
        /** Of a node of a Redis Cluster, while it answers. */
        role: z.enum(["primary", "replica"]).optional(),
      }),
    ),
  }),
  secret: z.string(),
  /** The settings that reach the event log. */
  eventLog: z.record(z.string(), z.string().optional()).default({}),
});
export type Stack = z.infer<typeof stack>;

/** `stack` is missing while the launcher is starting or stopping, or if it is of a version that says it otherwise. */
const answer = z.object({ pid: z.int(), stack: stack.optional().catch(undefined) });

function readRecord(home: Home) {
  try {
    return record.parse(JSON.parse(readFileSync(home.path("launcher.json"), "utf8")));
  } catch {
    return undefined;
  }
}

/** Resolves with undefined if no launcher is running. */
export async function askLauncher(home: Home) {
  const last = readRecord(home);
  if (!last) return undefined;
  try {
    const headers = { authorization: last.token, connection: "close" };
    const response = await fetch(`http://127.0.0.1:${last.port}`, {
      headers,
      signal: AbortSignal.timeout(15_000),
    });
    return answer.parse(await response.json());
  } catch (error) {
    if (!(error instanceof DOMException && error.name === "TimeoutError")) return undefined;
    throw new Fixable(
      `The launcher (process ${last.pid}) does not answer: resume it if it is suspended, or kill it.`,
    );
  }
}

/** Becomes the one launcher of this directory. Returns the way to note down its children. */
export async function takeControl(home: Home, defer: Defer, describe: () => Promise<Stack | undefined>) {
  const file = home.path("launcher.json");
  const self = {
    pid: process.pid,
    port: await freePort(Object.values(home.state.ports)),
    token: randomUUID(),
    children: [],
  };
  const server = createServer(async (req, res) => {
    if (req.headers.authorization !== self.token) return res.writeHead(403).end();
    res.end(JSON.stringify({ pid: self.pid, stack: await describe() }));
  });
  await once(server.listen(self.port, "127.0.0.1"), "listening");
  defer(() => server.close());

  const busy = new Fixable('Casebook is already running: stop it first with "casebook down".');
  const last = readRecord(home);
  if (await askLauncher(home)) throw busy;
  await clearLeftovers(home);
  if (readRecord(home)?.token === last?.token) rmSync(file, { force: true });
  try {
    writeFileSync(file, JSON.stringify(self), { flag: "wx", mode: 0o600 });
  } catch {
    throw busy;
  }
  defer(() => rmSync(file, { force: true }));
  return (children: number[]) => writeWhole(file, JSON.stringify({ ...self, children }));
}

/** The children of a killed launcher stop by themselves. This waits for them, as they hold ports and files. */
export async function clearLeftovers(home: Home): Promise<void> {
  const children = readRecord(home)?.children ?? [];
  for (let waitedMs = 0; children.length > 0 && waitedMs < 30_000; waitedMs += 100) {
    const { stdout = "" } = await execa("ps", ["-ww", "-o", "pid=,args=", "-p", children.join()], {
      reject: false,
    });
    // A pid may have passed to a stranger. Every child has a path in this directory on its command line.
    const ours = stdout.split("\n").filter((line) => line.includes(home.directory));
    if (ours.length === 0) return;
    if (waitedMs === 20_000)
      await execa("kill", ["-9", ...ours.map((line) => String(Number.parseInt(line, 10)))], {
        reject: false,
      });
    await sleep(100);
  }
}
