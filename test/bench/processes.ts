// Every contestant runs in a process of its own, started the same way.

import { hash } from "node:crypto";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { bundleServices, SERVE } from "@casebook/infra/bundle";
import { createLog, every } from "@casebook/platform/flow";
import type { Setup } from "@casebook/platform/lab";
import { Child, freePort } from "@casebook/platform/servers";
import { build } from "esbuild";
import { execa } from "execa";

/** The services, built as the launcher builds them. Each of `scripts` ends up beside them, as NAME.mjs. */
export async function bundled({ scratch }: Setup, ...scripts: URL[]): Promise<URL> {
  await bundleServices(join(scratch.directory, "bundle"), false, scripts);
  return pathToFileURL(join(scratch.directory, "bundle", SERVE));
}

/** A peer's script as JavaScript, so that it pays for no TypeScript loader either. */
export async function compiled(script: URL): Promise<URL> {
  const outfile = fileURLToPath(
    new URL(`node_modules/.cache/${hash("md5", script.href)}.mjs`, import.meta.url),
  );
  await build({ entryPoints: [fileURLToPath(script)], outfile });
  return pathToFileURL(outfile);
}

/** The script gets its port in CASEBOOK_LISTEN_PORT, and none of this process's environment. */
export async function startProcess(
  { scratch, defer }: Setup,
  script: URL,
  args: string[],
  env: NodeJS.ProcessEnv,
) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const child = new Child({
    name: args.join(" "),
    command: [process.execPath, fileURLToPath(script), ...args],
    env: { ...env, PATH: process.env.PATH, NODE_ENV: "production", CASEBOOK_LISTEN_PORT: String(port) },
    logFile: join(scratch.directory, `${port}.log`),
    isReady: async () => Boolean(await fetch(`${url}/readyz`, { redirect: "manual" })),
  });
  defer(() => child.stop());
  await child.start();
  return { url, child };
}

export async function residentMb(child: { pid?: number }): Promise<number> {
  const { stdout } = await execa("ps", ["-o", "rss=", "-p", String(child.pid)]);
  return (Number(stdout) * 1024) / 1e6;
}

/** Samples a process's resident memory every second from now on. Returns the way to ask for the peak, in MB. */
export function watchMemory({ defer }: Setup, child: Child): () => number {
  let peak = 0;
  const sampler = every(1000, "Sampling memory", createLog("bench"), async () => {
    peak = Math.max(peak, await residentMb(child));
  });
  defer(sampler.stop);
  return () => peak || Number.NaN;
}
