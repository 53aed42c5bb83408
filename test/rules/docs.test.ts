import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { STUDIES } from "@casebook/infra/studies";
import { expect, test } from "vitest";
import { filesMatching, ROOT, read } from "./repository.ts";

const headingsOf = (text) => [...text.replace(/```[\s\S]*?```/g, "").matchAll(/^(#+) (.+)$/gm)];
const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");

test.each(filesMatching(/\.md$/))("every relative link in %s leads somewhere", (page) => {
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(
    ([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      if (!existsSync(join(ROOT, target))) return true;
      return anchor && !headingsOf(read(target)).some(([, , heading]) => anchorOf(heading) === anchor);
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});

test.each(Object.entries(STUDIES))(
  "the %s study has its sections in order, and figures for every lab",
  async (name, study) => {
    const textOf = ({ readme }) => read(relative(ROOT, fileURLToPath(readme)));
    const text = textOf(study);
    expect(headingsOf(text).flatMap(([, level, heading]) => (level === "##" ? heading : []))).toEqual([
      "The problem",
      "Try it",
      "The estimate",
      "The design",
      "A tour of the code",
      "Decisions",
      "When things fail",
      "Limits",
      "Exercises",
      "Questions",
    ]);
    const parts = Object.values(STUDIES).filter(({ partOf }) => partOf === name);
    for (const lab of Object.keys((await study.parts()).labs))
      expect(text + parts.map(textOf).join()).toContain(`<!-- figures: ${name}/${lab} -->\n\n|`);
  },
);
