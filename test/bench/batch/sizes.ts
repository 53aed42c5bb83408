// The two ends of the scale: ten times the usual input, and a file so small that starting is all there is.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { atMost, type Experiment } from "@casebook/platform/lab";
import { batchRig, CAP_MIB, casebook, millions } from "./rig.ts";

const inC = { env: { ...process.env, LC_ALL: "C" }, encoding: "utf8" } as const;

/** No peer is quick enough to compare with. `grep` counts the last of the winners, and `sort` checks the order. */
const CHECKS = {
  top(answer: string, file: string) {
    const [count = "", key = ""] = readFileSync(answer, "utf8").trim().split("\n").at(-1)?.split("\t") ?? [];
    assert.equal(execFileSync("grep", ["-cxF", key, file], inC).trim(), count);
  },
  sort: (answer: string) => void execFileSync("sort", ["-cu", answer], inC),
};

export const tenfold =
  (tool: keyof typeof CHECKS, kind: string, usual: number): Experiment =>
  async (setup) => {
    const lines = setup.quick ? 20_000 : usual;
    const args = tool === "sort" ? [tool, "--unique"] : [tool];
    const { run, sample, answer, idleMib } = await batchRig(setup);
    const [few, many] = [`${millions(lines)} lines`, `${millions(10 * lines)} lines`];
    let highest = 0;

    function on(file: string) {
      let isChecked = false;
      return async () => {
        const { seconds, "peak MiB": peak } = await run(casebook(args, file));
        if (!isChecked) CHECKS[tool](answer, file);
        isChecked = true;
        highest = Math.max(highest, peak - idleMib);
        return { seconds, "MiB above idle": peak - idleMib };
      };
    }

    return {
      method: `\`${args.join(" ")}\` of \`generate ${kind}\` in ${CAP_MIB} MiB. The larger file also has ten times as many distinct keys.`,
      arms: { [few]: on(await sample(kind, lines)), [many]: on(await sample(kind, 10 * lines)) },
      claims: (median) => [
        atMost("timing", "Times as long", median(many, "seconds") / median(few, "seconds"), 13),
        atMost("timing", "Highest MiB above the idle process", highest, CAP_MIB),
      ],
    };
  };

export const small: Experiment = async (setup) => {
  const { run, sample } = await batchRig(setup);
  const file = await sample("integers", 100);
  const tools = {
    top: [],
    sort: [],
    intersect: [file],
    quantile: [],
    words: [],
    member: [file],
    distinct: [],
  };
  const arms = Object.entries(tools).map(([tool, first]) => [
    tool,
    async () => ({ seconds: (await run(casebook([tool, ...first], file))).seconds }),
  ]);
  return {
    method:
      "Each command on 100 lines, in a checkout, which unlike a package first checks that its bundle is up to date.",
    arms: Object.fromEntries(arms),
    claims: (median) => [
      atMost(
        "timing",
        "Seconds of the slowest",
        Math.max(...Object.keys(tools).map((tool) => median(tool, "seconds"))),
        0.3,
      ),
    ],
  };
};
