// What is in the folder now. A path that was ignored, or could not be looked at, is "hidden", with all below it:
// that is never the same as absent, so it is neither deleted on the server nor written to.
import { lstatSync, readdirSync, type Stats } from "node:fs";
import { join } from "node:path";
import { faultOfPath, STATE_FOLDER } from "../path-rules.ts";
import { ancestorsOf } from "../paths.ts";
import { readIgnoreFile } from "./ignored.ts";
import { codeOf, type Report } from "./report.ts";
import type { State } from "./state.ts";

export interface Found {
  path: string;
  kind: "file" | "folder";
  size: number;
  executable: boolean;
  stamp: string;
}

export interface Scan {
  found: Map<string, Found>;
  hides(path: string, isFolder: boolean): boolean;
}

/** Any write changes it, even one that puts the modification time back. */
export const stampOf = ({ size, mtimeMs, ino, ctimeMs }: Stats) => `${size} ${mtimeMs} ${ino} ${ctimeMs}`;

/** A link or a rename changes the last part of a stamp, and only that. */
export const isSameFile = (stats: Stats, stamp: string) =>
  stampOf(stats).startsWith(stamp.replace(/[^ ]+$/, ""));

const isExecutable = ({ mode }: Stats) => (mode & 0o100) !== 0;

// Synchronous calls are several times as fast here as promises, and there is nothing else to do meanwhile.
export function scan(root: string, state: State, report: Report): Scan {
  const isIgnored = readIgnoreFile(root);
  // Asked of a folder, since on an overlay file system the files are on other devices than their folders.
  const { dev } = lstatSync(root);
  // This file was made without the bit. A disk that shows it anyway has no such bit, and says nothing by it.
  const keepsModes = !isExecutable(lstatSync(join(root, STATE_FOLDER, "state.json")));
  const found = new Map<string, Found>();
  const hidden = new Set<string>();

  function whyNot(path: string, stats: Stats): string | undefined {
    if (stats.isSymbolicLink()) return "symbolic links are not followed";
    if (!stats.isFile() && !stats.isDirectory()) return "it is neither a file nor a folder";
    if (stats.isDirectory() && stats.dev !== dev) return "it is another file system";
    const fault = faultOfPath(path);
    return fault && `its path ${fault}`;
  }

  function visit(path: string): void {
    try {
      const stats = lstatSync(`${root}/${path}`);
      if (isIgnored(path, stats.isDirectory())) return void hidden.add(path);
      const reason = whyNot(path, stats);
      if (reason) {
        report.skipped.set(path, reason);
        hidden.add(path);
      } else if (stats.isDirectory()) {
        const names = readdirSync(`${root}/${path}`);
        found.set(path, { path, kind: "folder", size: 0, executable: false, stamp: "" });
        for (const name of names) if (name !== STATE_FOLDER) visit(`${path}/${name}`);
      } else {
        const executable = keepsModes ? isExecutable(stats) : (state.base.get(path)?.executable ?? false);
        found.set(path, { path, kind: "file", size: stats.size, executable, stamp: stampOf(stats) });
      }
    } catch (error) {
      hidden.add(path);
      if (codeOf(error) !== "ENOENT") report.blame(path, error);
      // Node lists a name that is not UTF-8 with a stand-in for each bad byte, and then cannot find it.
      else if (path.includes("\uFFFD")) report.skipped.set(path, "its name is not UTF-8");
    }
  }

  for (const name of readdirSync(root)) if (name !== STATE_FOLDER) visit(name);
  return {
    found,
    hides: (path, isFolder) =>
      hidden.has(path) || isIgnored(path, isFolder) || ancestorsOf(path).some((folder) => hidden.has(folder)),
  };
}
