import { readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { Blobs } from "@casebook/platform/blobs";
import { transaction } from "@casebook/platform/db";
import { until } from "@casebook/platform/flow";
import { afterTest, statusOf } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { expect, test, vi } from "vitest";
import { noise } from "../labs/noise.ts";
import { api } from "./api.ts";
import { collectGarbage } from "./garbage.ts";
import { lockOwners } from "./namespaces.ts";
import { Packs } from "./packs.ts";
import { drives, piecesOf } from "./testing.ts";

const DAY = 24;
const box = await drives({ DRIVE_MAX_VERSIONS: "15", LOG_LEVEL: "silent" });
const { age, tidy, packsOf, db } = box;

const storedBytes = (id) => packsOf(id).reduce((sum, pack) => sum + statSync(pack).size, 0);
const historyOf = async ({ call, params }, path) =>
  (await call(api.listVersions, { params, query: { path } })).items.map(({ version }) => version);
const range = (from, to) => Array.from({ length: from - to + 1 }, (_, i) => from - i);

test("blocks rest encrypted, and compressed where that helps", async () => {
  const prose = Array.from({ length: 3000 }, (_, i) => `Line ${i} of a plain secret.\n`).join("");
  const [ada, bob, random] = [await box.owner(), await box.owner(), noise(50_000, 1)];
  await ada.put("prose", prose);
  await bob.put("random", random);
  expect(storedBytes(ada.params.id)).toBeLessThan(prose.length / 3);
  expect(storedBytes(bob.params.id)).toBeLessThan(1.01 * random.length);
  expect(readFileSync(packsOf(bob.params.id)[0]).includes(random.subarray(0, 16))).toBe(false);
  expect(String(await ada.get("prose"))).toBe(prose);
});

test("a damaged block is never served, and sending it again mends every version", async () => {
  const ada = await box.owner();
  const { version } = await ada.put("file", "precious");
  const [pack] = packsOf(ada.params.id);
  const bytes = readFileSync(pack);
  bytes[14] ^= 1;
  writeFileSync(pack, bytes);
  await expect(ada.get("file")).rejects.toThrow("damaged");
  expect(await ada.missing("precious")).toEqual([0]);
  await ada.put("again", "precious");
  expect(String(await ada.get("file", version))).toBe("precious");
});

test("blocks that were out of reach for a while are not given up", async () => {
  const ada = await box.owner();
  await ada.put("file", "precious");
  const [pack] = packsOf(ada.params.id);
  renameSync(pack, `${pack}.away`);
  expect(await statusOf(ada.get("file"))).toBe(500);
  await age(ada.params.id, 2 * DAY);
  await tidy(ada.params.id);
  renameSync(`${pack}.away`, pack);
  expect([String(await ada.get("file")), await ada.missing("precious")]).toEqual(["precious", []]);
});

test("a full disk on the server is a 507 that says so", async () => {
  const ada = await box.owner();
  const put = vi
    .spyOn(Blobs.prototype, "put")
    .mockRejectedValue(Object.assign(new Error(), { code: "ENOSPC" }));
  afterTest(() => put.mockRestore());
  await expect(ada.put("file", "x")).rejects.toMatchObject({
    status: 507,
    message: "The server's disk is full.",
  });
});

test("retention caps a file's versions at the cost of rapid edits, and later thins those out", async () => {
  const ada = await box.owner();
  const { id } = ada.params;
  // Versions 1 to 3 each last a day. The rest are moved into one moment.
  for (let base = 0; base < 25; base++) {
    await ada.put("file", `edit ${base}`, base);
    if (base < 3) await age(id, DAY);
    await db.execute(sql`
      update drive.versions set created_at = replaced_at where namespace_id = ${id} and version > 3 and replaced_at is not null`);
  }
  expect(await historyOf(ada, "file")).toEqual([...range(25, 14), 3, 2, 1]);
  await age(id, 2);
  await tidy(id);
  expect(await historyOf(ada, "file")).toEqual([...range(25, 16), 3, 2, 1]);

  await age(id, 91 * DAY);
  await tidy(id);
  expect([await historyOf(ada, "file"), String(await ada.get("file"))]).toEqual([[25], "edit 24"]);
});

test("a deleted file can be restored for 90 days, and then its space is given back", async () => {
  const ada = await box.owner();
  const { call, params } = ada;
  const big = noise(100_000, 2);
  await ada.put("big", big);
  await ada.put("start of it", big.subarray(0, 20_000));
  const { cursor } = await call(api.changes, { params });
  await call(api.deleteFile, { params, query: { path: "big", base: 1 } });
  await age(params.id, 89 * DAY);
  await tidy(params.id);
  expect(big.equals(await ada.get("big", 1))).toBe(true);

  await age(params.id, 2 * DAY);
  await tidy(params.id);
  expect(await historyOf(ada, "big")).toEqual([3]);
  expect(storedBytes(params.id)).toBeLessThan(21_000);
  expect(big.subarray(0, 20_000).equals(await ada.get("start of it"))).toBe(true);
  const { rows } = await db.execute(
    sql`select stored_bytes::int from drive.namespaces where id = ${params.id}`,
  );
  expect(rows[0].stored_bytes - storedBytes(params.id)).toBeLessThan(1000);

  // No cursor from before a deletion outlives the record of it, and the newest cursor never expires.
  expect(await statusOf(call(api.changes, { params, query: { cursor } }))).toBe(410);
  const newest = await call(api.changes, { params });
  await age(params.id, 10 * DAY);
  await tidy(params.id);
  expect(await statusOf(call(api.changes, { params, query: { cursor: newest.cursor } }))).toBe(200);
  await ada.put("later", "x");
  await tidy(params.id);
  expect(await historyOf(ada, "big")).toEqual([]);
});

test("the last to commit hears of a deletion that came just before, however long both are idle", async () => {
  const { call, params, put } = await box.owner();
  await put("file", "x");
  const read = await call(api.changes, { params });
  await call(api.deleteFile, { params, query: { path: "file", base: 1 } });
  const changes = [{ kind: "folder", path: "last", base: 0 }];
  const { cursor } = await call(api.commit, { params, body: { changes, cursor: read.cursor } });
  await age(params.id, 100 * DAY);
  await tidy(params.id);
  const { items } = await call(api.changes, { params, query: { cursor } });
  expect(items.map(({ kind }) => kind)).toEqual(["deleted", "folder"]);
});

test("idle blocks move to the cold store and still read, and move back once they are used", async () => {
  const ada = await box.owner();
  const { id } = ada.params;
  const content = noise(50_000, 3);
  const stores = () =>
    ["hot", "cold"].map((store) => packsOf(id).filter((pack) => pack.includes(`/${store}/`)).length);
  await ada.put("file", content);
  await age(id, 29 * DAY);
  await tidy(id);
  expect(stores()).toEqual([1, 0]);
  await age(id, 2 * DAY);
  await tidy(id);
  expect(stores()).toEqual([0, 1]);
  expect(content.equals(await ada.get("file"))).toBe(true);
  await age(id, 2 * DAY);
  await tidy(id);
  expect(stores()).toEqual([1, 0]);
});

test("a read survives its blocks moving to another pack under it", async () => {
  const ada = await box.owner();
  await ada.put("file", "on the move");
  const { read } = Packs.prototype;
  const spy = vi.spyOn(Packs.prototype, "read").mockImplementationOnce(async function (...args) {
    await age(ada.params.id, 31 * DAY);
    await tidy(ada.params.id);
    expect(packsOf(ada.params.id, "hot")).toEqual([]);
    return read.apply(this, args);
  });
  afterTest(() => spy.mockRestore());
  expect(String(await ada.get("file"))).toBe("on the move");
});

test("the collector spares what an upload has sent or been told is there, and takes the rest", async () => {
  const ada = await box.owner();
  const { call, params } = ada;
  await ada.send("asked about", "forgotten");
  await age(params.id, 2 * DAY);
  expect(await ada.missing("asked about")).toEqual([]);
  await ada.send(" and sent");
  await age(params.id, 20);
  await tidy(params.id);

  const commit = (...blocks) =>
    call(api.commit, {
      params,
      body: { changes: [{ kind: "file", path: "file", base: 0, blocks: piecesOf(...blocks) }] },
    });
  expect(await statusOf(commit("forgotten"))).toBe(422);
  await commit("asked about", " and sent");
  expect(String(await ada.get("file"))).toBe("asked about and sent");
});

test("the collector spares a block that is committed between its mark and its sweep", async () => {
  const ada = await box.owner();
  const { call, params } = ada;
  await ada.send("just in time");
  await age(params.id, 2 * DAY);
  const waiting = (count) =>
    until(`${count} to wait for the lock`, async () => {
      const { rowCount } = await db.execute(sql`
        select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'`);
      return rowCount === count;
    });

  const changes = [{ kind: "file", path: "file", base: 0, blocks: piecesOf("just in time") }];
  const queued = [];
  await transaction(db, async (tx) => {
    await lockOwners(tx, [ada.id]);
    await waiting(queued.push(call(api.commit, { params, body: { changes } })));
    await waiting(queued.push(collectGarbage(db, { id: params.id, ownerId: ada.id })));
  });
  await Promise.all(queued);
  expect(String(await ada.get("file"))).toBe("just in time");
});
