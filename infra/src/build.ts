// Makes `dist/`. By itself it bundles the command, which a checkout does after any edit. With `--all` it starts afresh
// and adds the services and the console's pages, for a package or an image.
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { noteSources } from "../bin/sources.mjs";
import { bundleCommand, bundleServices } from "./bundle.ts";
import { DIST, ROOT } from "./layout.ts";
import { fail } from "./terminal.ts";

/** A command that is still running may yet load a chunk of the build that it started with. */
const KEEP_OLD_CHUNKS_MS = 3_600_000;
const dist = fileURLToPath(DIST);

async function buildCommand(): Promise<void> {
  const beganMs = Date.now();
  const bundles = await bundleCommand(dist);
  noteSources(
    bundles.flatMap(({ read }) => read.filter((path) => !/node_modules\/|:/.test(path))),
    beganMs,
  );
  for (const path of readdirSync(dist).map((name) => join(dist, name))) {
    const entry = statSync(path, { throwIfNoEntry: false });
    if (entry?.isFile() && entry.mtimeMs < beganMs - KEEP_OLD_CHUNKS_MS) rmSync(path, { force: true });
  }
}

async function buildAll(): Promise<void> {
  const { buildPages } = await import("@casebook/console/build");
  rmSync(dist, { recursive: true, force: true });
  await Promise.all([buildCommand(), bundleServices(join(dist, "services")), buildPages(ROOT)]);
}

await (process.argv.includes("--all") ? buildAll() : buildCommand()).catch(fail);
