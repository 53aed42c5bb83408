import { once } from "node:events";
import { request } from "node:http";
import { connect } from "@casebook/platform/api";
import { statusOf } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { noise, spliced } from "../labs/noise.ts";
import { api } from "./api.ts";
import { seed } from "./seed.ts";
import { drives, hashOf } from "./testing.ts";

const box = await drives();
const second = await box.instance();
const content = noise(100_000, 1);

const contentUrl = ({ params }, path) =>
  `${box.first.url}/api/drive/namespaces/${params.id}/content?path=${encodeURIComponent(path)}`;
const fetchFile = (user, path, headers = {}, method = "GET") =>
  fetch(contentUrl(user, path), { method, headers: { authorization: `Bearer ${user.token}`, ...headers } });

test("a file that is uploaded to one instance downloads from another, in folders that are made for it", async () => {
  const ada = await box.owner();
  const { size, blocks, newBytes } = await ada.put("a/b/file", content);
  expect([size, newBytes]).toEqual([100_000, 100_000]);
  expect(blocks[0].hash).toBe(hashOf(content.subarray(0, blocks[0].size)));
  expect(content.equals(await box.access(ada.token, ada.params.id, second.url).get("a/b/file"))).toBe(true);
  expect(await ada.paths()).toEqual(["a", "a/b", "a/b/file"]);
});

test("an edited upload says which few of its blocks are new, and its version lists the same blocks", async () => {
  const ada = await box.owner();
  const first = await ada.put("file", content);
  const edited = await ada.put("file", spliced(content, 50_000, 0, Buffer.from("more")), first.version);
  const fresh = edited.blocks.filter((block) => block.isNew);
  expect([fresh.length, edited.newBytes]).toEqual([1, fresh[0].size]);

  const listed = [];
  for (let cursor; cursor !== null; ) {
    const params = { ...ada.params, version: edited.version };
    const page = await ada.call(api.listBlocks, { params, query: { limit: 7, cursor } });
    listed.push(...page.items);
    cursor = page.next;
  }
  expect(listed).toEqual(edited.blocks.map(({ hash, size }) => ({ hash, size })));
});

test("an upload replaces a file only from its present version", async () => {
  const ada = await box.owner();
  const { version } = await ada.put("file", "one");
  await expect(ada.put("file", content)).rejects.toThrow(`"file" is at version ${version}`);
  const racers = await Promise.all(
    ["two", "three", "four"].map((text) => statusOf(ada.put("file", text, version))),
  );
  expect(racers.toSorted()).toEqual([200, 409, 409]);
  expect(String(await ada.get("file"))).toBe(["two", "three", "four"][racers.indexOf(200)]);
});

test("an upload that breaks off makes no version", async () => {
  const ada = await box.owner();
  const headers = { authorization: `Bearer ${ada.token}`, "content-length": 1e6, expect: "100-continue" };
  const upload = request(contentUrl(ada, "file"), { method: "PUT", headers }).on("error", () => {});
  await once(upload, "continue");
  await new Promise((resolve) => upload.write(content, resolve));
  upload.destroy();
  expect((await ada.put("file", "whole")).version).toBe(1);
});

test("a deleted file keeps its history, and any version of it can be restored", async () => {
  const ada = await box.owner();
  const { params, call } = ada;
  const one = await ada.put("file", content);
  const two = await ada.put("file", "", one.version);
  await call(api.deleteFile, { params, query: { path: "file", base: two.version } });
  expect([await ada.paths(), await statusOf(ada.get("file"))]).toEqual([[], 404]);
  expect((await call(api.listFiles, { params, query: { deleted: "true" } })).items).toHaveLength(1);
  expect(await ada.get("file", two.version)).toHaveLength(0);
  expect(await statusOf(ada.get("other", two.version))).toBe(404);
  expect(await statusOf(call(api.restore, { params: { ...params, version: 3 } }))).toBe(400);

  await call(api.restore, { params: { ...params, version: one.version } });
  expect(content.equals(await ada.get("file"))).toBe(true);
  const page = await call(api.listVersions, { params, query: { path: "file", limit: 3 } });
  const rest = await call(api.listVersions, { params, query: { path: "file", cursor: page.next } });
  expect([...page.items, ...rest.items].map(({ kind, size }) => `${kind} ${size}`)).toEqual([
    "file 100000",
    "deleted 0",
    "file 0",
    "file 100000",
  ]);
});

test("a listing pages, and a folder's holds only what is below it", async () => {
  const ada = await box.owner();
  for (const path of ["a/1", "a/2", "a.txt", "a0", "ab/3"]) await ada.put(path, path);
  const query = { folder: "a", limit: 1 };
  const page = await ada.call(api.listFiles, { params: ada.params, query });
  const rest = await ada.call(api.listFiles, { params: ada.params, query: { ...query, cursor: page.next } });
  expect([page.items[0].path, rest.items[0].path, rest.next]).toEqual(["a/1", "a/2", null]);
});

test.each([
  ["bytes=0-0", 0, 1],
  ["bytes=4000-59999", 4000, 60_000],
  ["bytes=99990-", 99_990, 100_000],
  ["bytes=-5", 99_995, 100_000],
  ["bytes=90000-999999", 90_000, 100_000],
])("the range %s is those bytes", async (range, start, end) => {
  const ada = await box.owner();
  await ada.put("file", content);
  const response = await fetchFile(ada, "file", { range });
  expect([response.status, response.headers.get("content-range")]).toEqual([
    206,
    `bytes ${start}-${end - 1}/100000`,
  ]);
  expect(content.subarray(start, end).equals(Buffer.from(await response.arrayBuffer()))).toBe(true);
});

test("a download honours conditions, and is always an attachment", async () => {
  const ada = await box.owner();
  const path = 'pages/"é"\n.html';
  const { hash } = await ada.put(path, "<script>alert(1)</script>");
  const statuses = [];
  for (const headers of [
    { range: "bytes=500-" },
    { range: "bytes=-500" },
    { range: "bytes=0-1,5-6" },
    { range: "bytes=0-1", "if-range": '"another"' },
    { range: "bytes=0-1", "if-range": `"${hash}"` },
    { "if-none-match": `"${hash}"`, "cache-control": "max-age=0" },
  ])
    statuses.push((await fetchFile(ada, path, headers)).status);
  expect(statuses).toEqual([416, 200, 200, 200, 206, 304]);
  expect(Object.fromEntries((await fetchFile(ada, path, {}, "HEAD")).headers)).toMatchObject({
    "content-length": "25",
    "content-type": "application/octet-stream",
    "content-disposition": expect.stringMatching(/^attachment; .*%22%C3%A9%22%0A\.html$/),
    "x-content-type-options": "nosniff",
  });
});

test.each([
  "",
  "/a",
  "a/",
  "a//b",
  "..",
  "a/../b",
  "./a",
  "a\0",
  ".casebook/x",
  "a/.CaseBook",
  ".case\u200cbook",
  "é".repeat(513),
])("%j is no path", async (path) => {
  const ada = await box.owner();
  await expect(ada.put(path, "x")).rejects.toMatchObject({ status: 400, errors: [{ field: "path" }] });
});

test("a quota counts present files in all of the owner's namespaces, and never stops a delete", async () => {
  const ada = await box.owner();
  const operator = connect(box.first.url, await box.token({ operator: true }));
  const setQuota = (call, bytes) => call(api.setQuota, { params: { id: ada.id }, body: { bytes } });
  expect(await statusOf(setQuota(ada.call, 1e12))).toBe(403);
  await setQuota(operator, 150_000);
  const other = box.access(ada.token, (await ada.call(api.createNamespace, { body: { name: "other" } })).id);

  const racers = await Promise.all([ada, other].map((where) => statusOf(where.put("file", content))));
  expect(racers.toSorted()).toEqual([200, 507]);
  const [winner, loser] = racers[0] === 200 ? [ada, other] : [other, ada];
  await expect(loser.put("file", content)).rejects.toThrow("The quota is full: 100 kB of 150 kB is used");

  await setQuota(operator, 10);
  await expect(winner.send("never committed")).rejects.toThrow("old versions and unfinished uploads");
  await ada.call(api.deleteFile, { params: winner.params, query: { path: "file", base: 1 } });
  expect(await ada.call(api.getNamespace, { params: ada.params })).toMatchObject({
    usedBytes: 0,
    quotaBytes: 10,
  });
});

test("the demo data can be made twice", async () => {
  const users = {};
  for (const handle of ["operator", "alice", "bob"]) users[handle] = await box.user(handle);
  const { url } = box.first;
  const as = async (handle) => connect(url, users[handle].token);
  for (let i = 0; i < 2; i++) await seed(as, async (handle) => ({ url, token: users[handle].token }));

  const bob = await as("bob");
  const { items } = await bob(api.listNamespaces);
  expect(items.map(({ name, role }) => `${name} ${role}`).sort()).toEqual(["home owner", "team reader"]);
  const params = items.find(({ name }) => name === "home");
  expect((await bob(api.listVersions, { params, query: { path: "data/readings.csv" } })).items).toHaveLength(
    3,
  );
});
