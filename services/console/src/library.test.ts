import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { scratchDirectory } from "@casebook/platform/servers";
import { afterSuite, statusOf } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { Library } from "./library.ts";

const parent = scratchDirectory(afterSuite());
const FILES = {
  "outside.txt": "secret",
  "root/.env": "secret",
  "root/README.md":
    "| [A study](one/README.md) | Its ideas |\n[up](../outside.txt) [link](linked.ts) [gone](gone.ts) ![image](a.png)",
  "root/a.png": "",
  "root/one/README.md": "[code](src/code.ts#top), [all of it](src) and [back](../README.md)",
  "root/one/src/code.ts": "export {};",
  "root/one/src/notes.ts": "secret",
};
for (const [path, text] of Object.entries(FILES)) {
  mkdirSync(dirname(join(parent, path)), { recursive: true });
  writeFileSync(join(parent, path), text);
}
symlinkSync(join(parent, "outside.txt"), join(parent, "root/linked.ts"));
const root = pathToFileURL(join(parent, "root/"));
const library = await Library.open({
  root,
  studies: { one: { readme: new URL("one/README.md", root), service: "it" } },
});

test("a study takes its title and ideas from the README's table", () => {
  expect(library.studies).toEqual([
    { name: "one", title: "A study", ideas: "Its ideas", service: "it", readme: "one/README.md" },
  ]);
});

test("what the manual links to can be read, and a directory lists only that", async () => {
  expect(await library.read("one/src/code.ts")).toEqual({ text: "export {};" });
  expect(await library.read("one/src")).toEqual({ files: ["one/src/code.ts"] });
});

test.each([
  ".env",
  "one/src/notes.ts",
  "../outside.txt",
  "one/../.env",
  "linked.ts",
  "gone.ts",
  "a.png",
  "",
  "\0",
  join(parent, "outside.txt"),
])("%j is not served", async (path) => expect(await statusOf(library.read(path))).toBe(404));
