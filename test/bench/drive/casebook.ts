// The drive as `npm start` runs it, behind the gateway, and its client as people run it: the whole command.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { drive } from "@casebook/drive";
import { SERVE_ENV } from "@casebook/infra/bundle";
import { until } from "@casebook/platform/flow";
import { newUsers, type Setup, scratchDatabase } from "@casebook/platform/lab";
import { execa } from "execa";
import { ROOT } from "../../rules/repository.ts";
import { bundled, startProcess } from "../processes.ts";

const COMMAND = join(ROOT, "infra/bin/casebook.mjs");

interface Summary {
  up: { files: number };
  down: { files: number };
  sent: number;
  received: number;
}

export async function driveRig(setup: Setup) {
  const { scratch, quick } = setup;
  const { db } = await scratchDatabase(setup, drive);
  const secret = randomBytes(32).toString("hex");
  const [{ token = "" } = {}] = await newUsers(db, secret, 1);
  const env = {
    ...SERVE_ENV,
    ...(quick
      ? { CASEBOOK_STREAMS_URL: await scratch.url("streams") }
      : { KAFKA_BROKERS: await scratch.url("kafka") }),
    DATABASE_URL: await scratch.url("postgres"),
    REDIS_URL: await scratch.url("redis"),
    CASEBOOK_SECRET: secret,
    CASEBOOK_BLOBS: join(scratch.directory, "blobs"),
    CASEBOOK_DRAIN_MS: "0",
    GATEWAY_ACCESS_LOG: join(scratch.directory, "access.log"),
  };
  const bundle = await bundled(setup);
  const server = await startProcess(setup, bundle, ["drive"], env);
  const { url } = await startProcess(setup, bundle, ["gateway"], env);
  await until("the gateway to find the drive", async () => (await fetch(`${url}/api/drive/openapi.json`)).ok);

  // The first run after a change of source builds the command's bundle.
  await execa(process.execPath, [COMMAND, "drive", "--help"]);

  /** `started` is told of the client's process. */
  async function sync(directory: string, namespace: string, started?: (child: { pid?: number }) => void) {
    const args = ["drive", "sync", directory, "--namespace", namespace, "--url", url, "--json"];
    const client = execa(process.execPath, [COMMAND, ...args], {
      env: { CASEBOOK_TOKEN: token },
    });
    started?.(client);
    const { stdout, durationMs } = await client;
    const summary: Summary = JSON.parse(stdout);
    return { ...summary, seconds: durationMs / 1000 };
  }
  return { sync, server: server.child };
}

export async function assertSame(one: string, other: string): Promise<void> {
  const { all, exitCode } = await execa("diff", ["-rq", "-x", ".casebook", one, other], {
    all: true,
    reject: false,
  });
  assert.equal(exitCode, 0, all);
}
