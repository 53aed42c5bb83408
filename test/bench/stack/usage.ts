// What a tree of processes uses, read from Linux's /proc.
import { readdirSync, readFileSync } from "node:fs";

/** /proc counts time in hundredths of a second, whatever the kernel's own tick. */
const TICKS_A_SECOND = 100;

export interface Usage {
  cpuSeconds: number;
  /** Proportional set size: a page that n processes share counts as 1/n of a page for each. */
  megabytes: number;
}

/** Nothing, if the process has ended meanwhile. */
function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The usage of `root` and of all below it. A process is summed under its nearest ancestor that has a name. */
export function usageByName(root: number, names: Map<number | null, string>): Map<string, Usage> {
  const processes = readdirSync("/proc")
    .map(Number)
    .filter(Number.isInteger)
    .map((pid) => {
      // The fields after the command's name, which may itself hold spaces and brackets.
      const fields = read(pid, "stat")
        .replace(/^.*\) /s, "")
        .split(" ")
        .map(Number);
      // Its own user and system time, and that of the children which it has seen end.
      return { pid, parent: fields[1], ticks: fields.slice(11, 15).reduce((sum, ticks) => sum + ticks, 0) };
    });

  const usage = new Map<string, Usage>();
  function add({ pid, ticks }: (typeof processes)[number], inherited: string) {
    const name = names.get(pid) ?? inherited;
    const { cpuSeconds = 0, megabytes = 0 } = usage.get(name) ?? {};
    const kibibytes = Number(/^Pss: +(\d+)/m.exec(read(pid, "smaps_rollup"))?.[1] ?? 0);
    usage.set(name, {
      cpuSeconds: cpuSeconds + ticks / TICKS_A_SECOND,
      megabytes: megabytes + (kibibytes * 1024) / 1e6,
    });
    for (const child of processes) if (child.parent === pid) add(child, name);
  }
  for (const found of processes) if (found.pid === root) add(found, "launcher");
  return usage;
}
