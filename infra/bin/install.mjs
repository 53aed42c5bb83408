// Runs `npm ci` in a directory whose lockfile has changed since the last time. It imports nothing but Node,
// as nothing else may be there yet.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** Written last, so that an interrupted install is redone. */
const STAMP = "node_modules/.lockfile-hash";

/** @param {URL} directory */
const lockfileHash = (directory) =>
  createHash("sha256")
    .update(readFileSync(new URL("package-lock.json", directory)))
    .digest("hex");

/** @param {URL} directory */
export const noteInstalled = (directory) => writeFileSync(new URL(STAMP, directory), lockfileHash(directory));

/** @param {URL} directory */
export function installDependencies(directory) {
  const stamp = new URL(STAMP, directory);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === lockfileHash(directory)) return;

  console.error("Installing dependencies");
  // No dependency needs its install script, so none gets to run one.
  const flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  // An npm that is packing or installing Casebook hands its own options down.
  const here = [`--prefix=${fileURLToPath(directory)}`, "--no-global", "--no-install-links", "--no-dry-run"];
  if (spawnSync("npm", ["ci", ...flags, ...here], { cwd: directory, stdio: ["ignore", 2, 2] }).status !== 0) {
    console.error('"npm ci" failed: mend what it reports above, and try again.');
    process.exit(1);
  }
  noteInstalled(directory);
}
