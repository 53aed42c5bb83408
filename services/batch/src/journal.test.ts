import { appendFileSync, mkdirSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { DirectoryDisk } from "@casebook/platform/disk";
import { afterTest } from "@casebook/platform/testing";
import { expect, test, vi } from "vitest";
import { terminal } from "./testing.ts";

const { append } = DirectoryDisk.prototype;

/** Fills the disk after so many writes. Returns how many have been tried. */
function diskWithRoomFor(writes) {
  const spy = vi.spyOn(DirectoryDisk.prototype, "append").mockClear();
  spy.mockImplementation(function (...args) {
    if (spy.mock.calls.length > writes) throw Object.assign(new Error("write"), { code: "ENOSPC" });
    append.apply(this, args);
  });
  afterTest(() => spy.mockRestore());
  return () => spy.mock.calls.length;
}

async function rig(tool, inputs = 1) {
  const { batch, file, ...rest } = terminal(afterTest);
  const files = [];
  while (files.length < inputs)
    files.push(file(await batch("generate", "urls", "-n", "30k", "--seed", `${files.length}`)));
  const run = (...flags) => batch(tool, ...files, "--memory", "10M", ...flags);
  const tried = diskWithRoomFor(Number.POSITIVE_INFINITY);
  return { ...rest, files, run, answer: await run(), writes: tried() };
}

test("a full disk is a clear error, and leaves nothing behind", async () => {
  const { run, tmp, writes } = await rig("top");
  diskWithRoomFor(writes - 2);
  await expect(run()).rejects.toThrow(`Cannot keep temporary files in ${tmp}: no space left on device.`);
  expect(readdirSync(tmp)).toEqual([]);
});

test.each([
  ["top", 1],
  ["intersect", 2],
  ["member", 2],
])("%s goes on from its finished partitions", async (tool, inputs) => {
  const { run, tmp, said, answer, writes } = await rig(tool, inputs);
  diskWithRoomFor(writes - 2);
  await expect(run("--resume")).rejects.toThrow("no space left");
  appendFileSync(join(tmp, readdirSync(tmp)[0], "journal"), '\npartition 3\t{"cut sh');

  const tried = diskWithRoomFor(Number.POSITIVE_INFINITY);
  expect(await run("--resume")).toBe(answer);
  expect(said.join()).toMatch(/Resuming after \d+ finished steps/);
  expect(tried()).toBeLessThan(writes / 4);
  expect(readdirSync(tmp)).toEqual([]);
});

test("nothing is resumed once the input has changed, or for another question", async () => {
  const { run, files, said, writes } = await rig("top");
  diskWithRoomFor(writes - 2);
  await expect(run("--resume")).rejects.toThrow("no space left");
  diskWithRoomFor(Number.POSITIVE_INFINITY);
  expect((await run("--resume", "-k", "200")).match(/\n/g)).toHaveLength(200);
  appendFileSync(files[0], "new\n".repeat(9999));
  expect(await run("--resume")).toMatch(/^9999\tnew\n/);
  expect(said).toEqual([]);
});

test("what other jobs have left goes after a day, unless they are still running", async () => {
  const { run, tmp } = await rig("top");
  const [old, young, running] = ["1-0", "2-0", `3-${process.pid}`].map(
    (end) => `casebook-batch-${"0".repeat(16)}-${end}`,
  );
  for (const name of [old, young, running]) mkdirSync(join(tmp, name));
  for (const name of [old, running]) utimesSync(join(tmp, name), 0, 0);
  await run();
  expect(readdirSync(tmp)).toEqual([young, running]);
});
