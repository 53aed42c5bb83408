// Migrations only move forward. Drizzle applies those dated after the last one that a database has had, so an edit to
// an old one, or a new one with an earlier date, would reach new databases and silently miss the rest.
import { createHash } from "node:crypto";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { filesMatching, read } from "./repository.ts";

const released = read("test/rules/released.sha256")
  .trim()
  .split("\n")
  .map((line) => line.split("  ").reverse());

test.each(released)("%s is as it was released", (path, hash) => {
  expect(createHash("sha256").update(read(path)).digest("hex")).toBe(hash);
});

test.each(filesMatching(/migrations\/meta\/_journal\.json$/))("%s lists every file, by date", (journal) => {
  const { entries } = JSON.parse(read(journal));
  const files = filesMatching(/\.sql$/, journal.replace("/meta/_journal.json", ""));
  expect(entries.map(({ tag }) => tag)).toEqual(files.map((file) => basename(file, ".sql")).sort());
  expect(entries.filter(({ when }, i) => i > 0 && when <= entries[i - 1].when)).toEqual([]);
});
