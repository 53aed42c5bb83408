import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { recordFigures } from "@casebook/platform/lab";
import { scratchDirectory } from "@casebook/platform/servers";
import { afterTest } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { recordedIn } from "./figures.ts";

test("what is recorded in a case study reads back, under the command that runs it", async () => {
  const readme = pathToFileURL(join(scratchDirectory(afterTest), "README.md"));
  const block = (name) => `<!-- figures: ${name} -->\n<!-- /figures -->\n`;
  writeFileSync(readme, `### Why not a hash\n${block("a/lab")}### Benchmark\n${block("a/bench")}`);
  const arms = [
    { name: "ours, tuned", metrics: { "reads/s": 1_234_567, "p99 ms": 0.00125 } },
    { name: "a peer", metrics: { "p99 ms": -3 } },
  ];
  const claims = [
    { text: "Times the peer: at least (roughly)", value: 2500, target: 3000, holds: false },
    { text: "Lost", value: 0, target: 0, holds: true },
  ];
  await recordFigures(readme, { name: "a/bench", method: "Twice.", arms, claims });

  expect(recordedIn(readFileSync(readme, "utf8"))).toEqual([
    { name: "a/lab", command: "lab", heading: "Why not a hash", recorded: null },
    {
      name: "a/bench",
      command: "bench",
      heading: "Benchmark",
      recorded: { method: expect.stringMatching(/^Twice\. On /), arms, claims },
    },
  ]);
});
