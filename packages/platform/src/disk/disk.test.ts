import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Sorter } from "@casebook/external";
import { expect, onTestFinished, test } from "vitest";
import { DirectoryDisk } from "./index.ts";

test("a sort spills to the directory, and leaves it empty", () => {
  const directory = mkdtempSync(join(tmpdir(), "casebook-disk-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const sorter = new Sorter({ disk: new DirectoryDisk(directory), memory: new Uint8Array(1024) });
  const words = Array.from({ length: 500 }, (_, n) => String(n));
  for (const word of words) sorter.add(Buffer.from(word));
  expect(readdirSync(directory).length).toBeGreaterThan(5);
  expect(Array.from(sorter.sorted(), (record) => Buffer.from(record).toString())).toEqual(words.sort());
  expect(readdirSync(directory)).toEqual([]);
});
