import { readdir, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { scratchDirectory } from "../servers/index.ts";
import { afterTest } from "../testing/index.ts";
import { Blobs } from "./index.ts";

async function store() {
  const directory = join(scratchDirectory(afterTest), "new", "blobs");
  return { directory, drafts: join(directory, ".drafts"), blobs: await Blobs.open(directory) };
}

async function keysIn(blobs, folder) {
  const keys = [];
  for await (const { key } of blobs.list(folder)) keys.push(key);
  return keys.sort();
}

test("a blob comes back whole or by range, through any instance, until it is deleted", async () => {
  const { blobs, directory } = await store();
  expect(await blobs.put("a/b", [Buffer.from("0123"), Buffer.from("456789")])).toBe(10);
  const other = await Blobs.open(directory);
  expect(await text(await other.read("a/b"))).toBe("0123456789");
  expect(await text(await other.read("a/b", { start: 2, end: 4 }))).toBe("234");
  expect(await other.info("a/b")).toMatchObject({ key: "a/b", bytes: 10 });

  await other.delete("a/b");
  await other.delete("a/b");
  expect([await blobs.read("a/b"), await blobs.info("a/b")]).toEqual([undefined, undefined]);
});

test("a write shows nothing until it ends, and one that fails leaves the old blob and no draft", async () => {
  const { blobs, drafts } = await store();
  await blobs.put("key", Buffer.from("old"));
  async function* failing() {
    yield Buffer.from("half of the new");
    expect(await text(await blobs.read("key"))).toBe("old");
    throw new Error("The upload broke");
  }
  await expect(blobs.put("key", failing())).rejects.toThrow("The upload broke");
  expect([await text(await blobs.read("key")), await readdir(drafts)]).toEqual(["old", []]);
});

test("a reader keeps the blob that it opened", async () => {
  const { blobs } = await store();
  await blobs.put("key", Buffer.from("old"));
  const reader = await blobs.read("key");
  await blobs.put("key", Buffer.from("new"));
  expect([await text(reader), await text(await blobs.read("key"))]).toEqual(["old", "new"]);
});

test("a list has every key under a folder, and a key may also be a folder", async () => {
  const { blobs } = await store();
  await Promise.all(["a", "a/b", "a/b/c", "ab/c"].map((key) => blobs.put(key, Buffer.alloc(0))));
  expect([await keysIn(blobs, "a"), await keysIn(blobs, "none")]).toEqual([["a/b", "a/b/c"], []]);
});

test.each(["", "../a", "a/../b", "/a", "a//b", "a/", ".drafts/a", "A", "a@"])("%j is no key", async (key) => {
  const { blobs } = await store();
  await expect(blobs.put(key, Buffer.from("x"))).rejects.toThrow("is not a blob key");
});

test("opening clears the drafts that crashes left, but not one that is being written", async () => {
  const { directory, drafts } = await store();
  for (const name of ["abandoned", "busy"]) await writeFile(join(drafts, name), "");
  await utimes(join(drafts, "abandoned"), 0, 0);
  await Blobs.open(directory);
  expect(await readdir(drafts)).toEqual(["busy"]);
});
