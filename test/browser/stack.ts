// Finds Chromium, and starts the stack that every browser test uses.
import { Teardown } from "@casebook/platform/flow";
import { findProgram, type Program } from "@casebook/platform/servers";
import type { TestProject } from "vitest/node";
import findPrograms from "../e2e/programs.ts";
import { privateStack } from "../e2e/stack.ts";

declare module "vitest" {
  interface ProvidedContext {
    console: { url: string; env: NodeJS.ProcessEnv; chromium: string };
  }
}

const CHROMIUM: Program = {
  title: "Chromium",
  binary: "chromium",
  version: ["--version", /Chrom\w+ (\d+)/],
  minMajor: 123,
  brew: "--cask chromium",
  apt: "chromium",
  site: "https://www.chromium.org, or set CASEBOOK_BROWSER to the path of Chrome",
};

export default async function start({ provide }: TestProject) {
  const installing = { yes: Boolean(process.env.CI), progress: console.error };
  const chromium = process.env.CASEBOOK_BROWSER || (await findProgram(CHROMIUM, installing));
  await findPrograms();

  const teardown = new Teardown();
  const { url, env, casebook } = await privateStack(teardown.defer);
  await casebook(["up", "--detach"]).catch((error) => teardown.run().then(() => Promise.reject(error)));
  provide("console", { url, env, chromium });
  return teardown.run;
}
