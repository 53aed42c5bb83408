#!/usr/bin/env node
// Runs the command from its bundle. A package comes with one, and a checkout builds it whenever the source has changed.
import "./supported.mjs";
import { existsSync } from "node:fs";

async function hasBundle() {
  if (!existsSync(new URL("../../package-lock.json", import.meta.url))) return true;
  await import("./bootstrap.mjs");
  // Benchmarks are loaded from source, and must share their modules with the command.
  if (process.argv[2] === "bench") return false;
  const { build, isBuilt } = await import("./sources.mjs");
  return isBuilt() || build();
}

if (await hasBundle()) await import(new URL("../../dist/cli.mjs", import.meta.url).href);
else {
  // So a file that does not compile stops only the commands that use it, and "down" still works.
  (await import("tsx/esm/api")).register();
  await import("../src/cli.ts");
}
