// Runs the command in this process, on files that the test writes.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Defer } from "@casebook/platform/flow";
import { scratchDirectory } from "@casebook/platform/servers";
import { Command } from "commander";
import type { OpenLog } from "./cluster/protocol.ts";
import { commands } from "./commands.ts";

export const linesOf = (lines: string[]) => lines.map((line) => `${line}\n`).join("");

/** What `top` prints, the obvious way. Keys are Latin-1 here, so that each character is a byte. */
export function topOf(keys: string[], k: number): string {
  const counts = new Map<string, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  const ranked = [...counts].sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1));
  return linesOf(ranked.slice(0, k).map(([key, count]) => `${count}\t${key}`));
}

export function terminal(defer: Defer, eventLog: OpenLog = () => Promise.reject(new Error("No event log"))) {
  const directory = scratchDirectory(defer);
  const [tmp, out] = [join(directory, "tmp"), join(directory, "out")];
  mkdirSync(tmp);
  const said: string[] = [];
  let files = 0;

  function file(content: string | Buffer, name = `file-${files++}`): string {
    writeFileSync(join(directory, name), content, "latin1");
    return join(directory, name);
  }

  /** Returns what was written. What was said is in `said`. */
  async function batch(tool: string, ...args: string[]): Promise<string> {
    said.length = 0;
    const command = new Command().exitOverride().configureOutput({ writeErr() {} });
    commands(command, {
      stack: () => Promise.reject(new Error("No stack")),
      eventLog,
      progress: (line) => said.push(line),
    });
    await command.parseAsync([tool, ...(tool === "generate" ? [] : ["--tmp", tmp]), "-o", out, ...args], {
      from: "user",
    });
    return readFileSync(out, "latin1");
  }
  return { directory, tmp, out, said, file, batch };
}
