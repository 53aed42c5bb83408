import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { until } from "@casebook/platform/flow";
import { afterTest, faultyLink, skip, statusOf } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { api } from "./api.ts";
import { control } from "./schema.ts";
import { keptSnapshots } from "./snapshots.ts";
import { autocompletes } from "./testing.ts";
import { untilServed, upload } from "./upload.ts";

const add = (instance, text) => upload(instance.operate, { name: "test" }, [{ text, count: 1 }]);
const textsOf = async (instance) => (await instance.suggest("")).map(({ text }) => text);
const QUIET = { LOG_LEVEL: "silent" };

test("an import is built in another process, and is on every instance once it is said to be served", async () => {
  const box = await autocompletes(afterTest);
  const [one, other] = [await box.instance(), await box.instance()];
  const phrases = Array.from({ length: 5000 }, (_, n) => ({ text: `phrase ${n}`, count: n }));
  const { id, rows, version } = await upload(one.operate, { name: "test" }, phrases);

  // An answer is from the old snapshot or the new, and never fails.
  const lengths = new Set();
  const watching = until("the swap", async () => lengths.add((await other.suggest("p")).length).has(10));
  await untilServed(one.operate, version);
  expect([rows, (await other.suggest("p"))[0]]).toEqual([5000, { text: "phrase 4999", score: 4999 }]);
  await watching;
  expect([...lengths].filter((length) => length > 0)).toEqual([10]);

  expect((await one.operate(api.listImports)).items).toMatchObject([{ id, name: "test", rows: 5000 }]);
  await untilServed(one.operate, (await other.operate(api.deleteImport, { params: { id } })).version);
  expect(await textsOf(other)).toEqual([]);
});

test("an import that fails or lacks a part adds nothing, and a part or a commit sent twice counts once", async () => {
  const box = await autocompletes(afterTest);
  const one = await box.instance();
  await box.holdBuilds();
  function* breaking() {
    for (let n = 0; n < 5000; n++) yield { text: `lost ${n}`, count: 1 };
    throw new Error("Line 5001 is bad");
  }
  await expect(upload(one.operate, { name: "broken" }, breaking())).rejects.toThrow("Line 5001");
  expect((await one.operate(api.listImports)).items).toEqual([]);

  const { id } = await one.operate(api.beginImport, { body: { name: "test" } });
  const put = () =>
    one.operate(api.putPart, { params: { id, number: 0 }, body: { phrases: [{ text: "once" }] } });
  const commit = (parts) => one.operate(api.commitImport, { params: { id }, body: { parts } });
  const served = () =>
    box
      .build()
      .then(one.catchUp)
      .then(() => one.suggest(""));
  await Promise.all([put(), put()]);
  expect([await statusOf(commit(2)), await served()]).toEqual([409, []]);
  await Promise.all([commit(1), commit(1)]);
  expect([await statusOf(put()), await served()]).toEqual([409, [{ text: "once", score: 1 }]]);
});

test("a damaged snapshot leaves the old one in place, and is built again", async () => {
  const box = await autocompletes(afterTest);
  const writer = await box.instance();
  await box.holdBuilds();
  await add(writer, "old");
  await box.build();
  await writer.catchUp();
  const link = await faultyLink(box.env.DATABASE_URL, afterTest);
  const one = await box.instance({ ...QUIET, DATABASE_URL: link.url });
  await add(writer, "new");
  await writer.stop();

  // Cut off, so that it cannot load the snapshot before the damage is done.
  link.become("cut");
  await box.build();
  const [{ blob }] = await keptSnapshots(box.db);
  const bytes = await buffer(await box.blobs.read(blob));
  bytes[bytes.indexOf("new")] ^= 1;
  await box.blobs.put(blob, bytes);
  link.become("healthy");

  const metrics = async () => (await fetch(`${one.url}/metrics`)).text();
  await until("the damage to be found", async () => (await metrics()).includes('{fate="damaged"} 1'));
  const late = await box.instance(QUIET);
  expect([await textsOf(one), await textsOf(late)]).toEqual([["old"], ["old"]]);

  await box.db.update(control).set({ heldUntil: new Date(0) });
  await one.catchUp();
  expect(await textsOf(one)).toEqual(["new", "old"]);
});

test("three snapshots are kept, and with none readable the answer is 503, not an empty list", async () => {
  const box = await autocompletes(afterTest);
  await (await box.instance()).stop();
  await box.holdBuilds();
  await box.blobs.put("snapshots/1-left-by-a-crash", Buffer.alloc(1));
  for (let i = 0; i < 5; i++) await box.build();
  const versions = [];
  for await (const { key } of box.blobs.list("snapshots")) {
    versions.push(key[10]);
    await box.blobs.delete(key);
  }
  expect(versions.sort()).toEqual(["3", "4", "5"]);
  expect(await statusOf((await box.instance(QUIET)).suggest("a"))).toBe(503);
});

test("a snapshot is built when one is due, and a build that fails says why", async () => {
  const box = await autocompletes(afterTest);
  const one = await box.instance(QUIET);
  await box.db.update(control).set({ askedAt: new Date(0) });
  await untilServed(one.operate, 1);

  const folder = join(box.blobs.location, "snapshots");
  await rm(folder, { recursive: true });
  await writeFile(folder, "in the way");
  await expect(untilServed(one.operate, (await add(one, "a")).version)).rejects.toThrow("EEXIST");
});

test("without Postgres, suggestions go on for ten minutes, marked stale", async () => {
  const box = await autocompletes(afterTest);
  const link = await faultyLink(box.env.DATABASE_URL, afterTest);
  const one = await box.instance({ ...QUIET, DATABASE_URL: link.url });
  await box.holdBuilds();
  await add(one, "kept");
  await box.build();
  await one.catchUp();

  link.become("cut");
  const ask = () => fetch(`${one.url}${api.suggest.path}?q=k`);
  await until("a stale answer", async () => (await ask()).headers.get("server-timing").includes("stale"));
  skip(9 * 60_000);
  expect(await textsOf(one)).toEqual(["kept"]);
  skip(2 * 60_000);
  expect((await ask()).status).toBe(503);

  link.become("healthy");
  await until("a fresh answer", async () => (await ask()).ok);
});
