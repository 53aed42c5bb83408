// Search as `npm start` runs it, with its default settings.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { SERVE_ENV } from "@casebook/infra/bundle";
import { connect } from "@casebook/platform/api";
import { operatorToken } from "@casebook/platform/identity";
import type { Setup } from "@casebook/platform/lab";
import { bundled, startProcess } from "../processes.ts";

export async function startSearch(setup: Setup) {
  const secret = randomBytes(32).toString("hex");
  const { url, child } = await startProcess(setup, await bundled(setup), ["search"], {
    ...SERVE_ENV,
    DATABASE_URL: await setup.scratch.url("postgres"),
    CASEBOOK_SECRET: secret,
    CASEBOOK_BLOBS: join(setup.scratch.directory, "blobs"),
    CASEBOOK_DRAIN_MS: "0",
  });
  return { url, child, operator: async () => connect(url, await operatorToken(secret)) };
}
