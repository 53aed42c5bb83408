// The gateway as `npm start` runs it, access log and all, with one limit and a bare server behind it.
import { randomBytes, randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SERVE_ENV } from "@casebook/infra/bundle";
import type { Setup } from "@casebook/platform/lab";
import { bundled, compiled, startProcess } from "../processes.ts";

export async function gatewayRig(setup: Setup) {
  const peers = await compiled(new URL("peers.ts", import.meta.url));
  const upstream = (await startProcess(setup, peers, ["upstream"], {})).url;
  const bundle = await bundled(setup);
  const env = {
    DATABASE_URL: await setup.scratch.url("postgres"),
    REDIS_URL: await setup.scratch.url("redis"),
    CASEBOOK_SECRET: randomBytes(32).toString("hex"),
  };

  async function startGateway(rule: object, settings: NodeJS.ProcessEnv = {}) {
    const file = join(setup.scratch.directory, randomUUID());
    await writeFile(file, JSON.stringify({ limits: [{ name: "bench", path: "/api/**", ...rule }] }));
    const own = {
      GATEWAY_LIMITS: file,
      GATEWAY_UPSTREAMS: `orders=${upstream}`,
      GATEWAY_ACCESS_LOG: `${file}.log`,
    };
    return startProcess(setup, bundle, ["gateway"], { ...SERVE_ENV, ...env, ...own, ...settings });
  }
  const served = async () => Number(await (await fetch(`${upstream}/served`)).text());
  return { peers, upstream, env, startGateway, served };
}
