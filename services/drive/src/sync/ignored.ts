// The ignore file, in the syntax of .gitignore. What it names is neither sent, nor fetched, nor deleted.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Fixable } from "@casebook/platform/flow";
import ignore from "ignore";
import { codeOf } from "./report.ts";

/** With its conflict copies, or losing a conflict would send all that it was keeping here. */
const IGNORE_FILE = /^\.casebookignore($| \(conflict from )/;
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
  const lists = readdirSync(root)
    .filter((name) => IGNORE_FILE.test(name))
    // An accent may be typed in one Unicode form, and be on disk in the other.
    .map((name) => readRules(join(root, name)).normalize())
    .map((rules) => ignore({ ignorecase: false, allowRelativePaths: true }).add(rules.split(/\r\n?|\n/)));
  return (path, isFolder) =>
    LITTER.has(path.slice(path.lastIndexOf("/") + 1)) ||
    lists.some((list) => list.ignores(path.normalize() + (isFolder ? "/" : "")));
}
