// Reads back what `--record` wrote in a case study, which is the only home that those figures have.
import type { Experiment, Figures } from "./api.ts";

const BLOCK = /<!-- figures: (\S+) -->(.*?)<!-- \/figures -->/gs;
const CLAIM = /^- (Holds|MISSED): (.+): (\S+) \(target (\S+)\)$/gm;
/** What is recorded under this heading is run by `casebook bench`, and everything else by `casebook lab`. */
const BENCHMARKS = "Benchmark";

const numberIn = (text = "") => (text ? Number(text.replaceAll(",", "")) : Number.NaN);
const cellsOf = (row: string) =>
  row
    .split("|")
    .slice(1, -1)
    .map((cell) => cell.trim());

export const recordedIn = (markdown: string): Omit<Experiment, "own">[] =>
  [...markdown.matchAll(BLOCK)].map(({ 1: name = "", 2: block = "", index }) => {
    const headings = [...markdown.slice(0, index).matchAll(/^#{2,3} (.+)$/gm)];
    const heading = headings.at(-1)?.[1] ?? "";
    return { name, command: heading === BENCHMARKS ? "bench" : "lab", heading, recorded: figuresIn(block) };
  });

function figuresIn(block: string): Figures | null {
  const lines = block.trim().split("\n");
  const [header, _alignment, ...rows] = lines.filter((line) => line.startsWith("|")).map(cellsOf);
  if (!header) return null;
  const metricsOf = (cells: string[]) =>
    header.map((metric, i) => [metric, numberIn(cells[i])] as const).slice(1);
  return {
    method: lines.at(-1) ?? "",
    arms: rows.map((cells) => ({
      name: cells[0] ?? "",
      metrics: Object.fromEntries(metricsOf(cells).filter(([, value]) => Number.isFinite(value))),
    })),
    claims: [...block.matchAll(CLAIM)].map(([, verdict, text = "", value, target]) => ({
      text,
      value: numberIn(value),
      target: numberIn(target),
      holds: verdict === "Holds",
    })),
  };
}
