// A verdict for the terminal, and all of them as the tables of docs/faults.md.
import { claimLines, type Result } from "@casebook/platform/lab";
import type { Verdict } from "./verdict.ts";

const BARS = "▁▂▃▄▅▆▇█";

/** A character for each second. */
export function show({ study, fault, rate, timeline, figures, summary, claims }: Verdict): string {
  const row = (label: string, marks: string[], note = "") =>
    `  ${label.padEnd(8)}${marks.join("")}  ${note}`.trimEnd();
  function bars(label: string, values: number[], unit: string) {
    const peak = Math.max(...values);
    const marks = values.map((value) =>
      value === 0 ? "·" : (BARS[Math.ceil((value / peak) * BARS.length) - 1] ?? ""),
    );
    return row(label, marks, peak > 0 ? `up to ${peak.toLocaleString("en-US")} ${unit}` : "");
  }
  const lasting = timeline.map(({ second }) => (second >= 0 && second < figures.faultSeconds ? "━" : " "));
  return [
    `\n${study} under ${fault}, at ${rate} iterations a second`,
    row("fault", lasting, `${figures.faultSeconds.toFixed(1)} s`),
    ...(["right", "failed", "wrong"] as const).map((name) =>
      bars(
        name,
        timeline.map((second) => second[name]),
        "a second",
      ),
    ),
    bars(
      "slowest",
      timeline.map(({ slowestMs }) => slowestMs),
      "ms",
    ),
    `${figures.answers} answers, of which ${figures.failed} failed. ${summary}`,
    claimLines(claims),
  ].join("\n");
}

/** `name` is that of the table's markers. Each row is a fault, and each figure the worst of any study's. */
export function tabulate(name: string, method: string, verdicts: Verdict[]): Result {
  const arms = [...new Set(verdicts.map(({ fault }) => fault))].map((fault) => {
    const own = verdicts.filter((verdict) => verdict.fault === fault);
    const all = (figure: keyof Verdict["figures"]) => own.map(({ figures }) => figures[figure]);
    const total = (values: number[]) => values.reduce((sum, value) => sum + value, 0);
    const metrics = {
      studies: own.length,
      answers: total(all("answers")),
      failed: total(all("failed")),
      wrong: total(all("wrong")),
      "slowest error s": Math.max(...all("slowestErrorSeconds")),
      "recovery s": Math.max(...all("recoverySeconds")),
      "catch-up s": Math.max(...all("catchUpSeconds")),
      MB: Math.max(...all("megabytes")),
    };
    return { name: fault, metrics };
  });
  const claims = verdicts.flatMap(({ study, fault, claims }) =>
    claims.map((claim) => ({ ...claim, text: `${study} under ${fault}: ${claim.text}` })),
  );
  const missed = claims.filter(({ holds }) => !holds);
  const held = { text: "Claims that hold", value: claims.length - missed.length, target: claims.length };
  return { name, method, arms, claims: [{ ...held, holds: missed.length === 0, kind: "count" }, ...missed] };
}
