// Whether the command's bundle was built from the source as it is now, and the way to build it again.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, statSync, writeFileSync } from "node:fs";

const ROOT = new URL("../../", import.meta.url);
const RECORD = new URL("dist/sources.json", ROOT);

/** @param {string[]} paths */
function hashOf(paths) {
  const hash = createHash("sha256");
  for (const path of ["package-lock.json", ...paths]) hash.update(readFileSync(new URL(path, ROOT)));
  return hash.digest("hex");
}

/**
 * A build that an edit overtook is noted as stale.
 * @param {string[]} paths
 * @param {number} beganMs
 */
export function noteSources(paths, beganMs) {
  const editedAt = paths.map((path) => statSync(new URL(path, ROOT)).mtimeMs);
  const wasOvertaken = editedAt.some((ms) => ms >= beganMs && ms <= Date.now());
  writeFileSync(RECORD, JSON.stringify({ paths, hash: wasOvertaken ? "" : hashOf(paths) }));
}

export function isBuilt() {
  try {
    const { paths, hash } = JSON.parse(readFileSync(RECORD, "utf8"));
    return hashOf(paths) === hash;
  } catch {
    return false;
  }
}

/**
 * In a process of its own, so that a launcher does not keep the compiler's memory. Returns whether it succeeded.
 * @param {string[]} flags
 * @param {import("node:child_process").StdioOptions} stdio
 */
export const build = (flags = [], stdio = "ignore") =>
  spawnSync(process.execPath, ["--import", "tsx", "infra/src/build.ts", ...flags], { cwd: ROOT, stdio })
    .status === 0;
