// The ignore file, in the syntax of .gitignore. What it names is neither sent, nor fetched, nor deleted.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Fixable } from "@casebook/platform/flow";
import ignore from "ignore";
import { codeOf } from "./report.ts";

const IGNORE_FILE = ".casebookignore";
/** File managers leave these in any folder that they show. */
export const LITTER = new Set([".DS_Store", "Thumbs.db"]);

export type IsIgnored = (path: string, isFolder: boolean) => boolean;

/** Rules that were misread would send what was meant to stay here, so a file that cannot be read stops the sync. */
function readRules(file: string): string {
  const notText = new Fixable(`${file} is not UTF-8 text: save it as UTF-8.`);
  try {
    if (!statSync(file).isFile()) return "";
    const bytes = readFileSync(file);
    if (bytes.includes(0)) throw notText;
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return "";
    throw codeOf(error) ? error : notText;
  }
}

export function readIgnoreFile(root: string): IsIgnored {
  // An accent may be typed in one Unicode form, and be on disk in the other.
  const lines = readRules(join(root, IGNORE_FILE))
    .normalize()
    .split(/\r\n?|\n/);
  const rules = lines.some(Boolean)
    ? ignore({ ignorecase: false, allowRelativePaths: true }).add(lines)
    : undefined;
  return (path, isFolder) =>
    LITTER.has(path.slice(path.lastIndexOf("/") + 1)) ||
    (rules?.ignores(path.normalize() + (isFolder ? "/" : "")) ?? false);
}
