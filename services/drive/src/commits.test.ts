import { randomUUID } from "node:crypto";
import { until } from "@casebook/platform/flow";
import { afterTest, statusOf } from "@casebook/platform/testing";
import { expect, test, vi } from "vitest";
import { api, MAX_BLOCKS } from "./api.ts";
import { blockOf, frameOf } from "./content.ts";
import { Polls } from "./polls.ts";
import { drives, piecesOf } from "./testing.ts";

const box = await drives();
const second = await box.instance();

const file = (path, blocks, more = {}) => ({ kind: "file", path, base: 0, blocks, ...more });
const commit = ({ call, params }, changes, more = {}) =>
  call(api.commit, { params, body: { changes, ...more } });
const changes = ({ call, params }, query = {}) => call(api.changes, { params, query });

/** Starts a long poll, and resolves once the server holds it. */
async function polling(user, cursor) {
  const wait = vi.spyOn(Polls.prototype, "wait");
  afterTest(() => wait.mockRestore());
  const before = wait.mock.calls.length;
  const answer = changes(user, { cursor, wait: 25 }).catch((problem) => problem);
  await until("the poll to wait", () => wait.mock.calls.length > before);
  return { answer };
}

test("a client asks what is missing, sends that, and commits; a later edit names runs of the old version", async () => {
  const ada = await box.owner();
  await ada.send("one ");
  expect(await ada.missing("one ", "two ", "three")).toEqual([1, 2]);
  await ada.send("two ", "three", "2 ");
  const [first] = (await commit(ada, [file("file", piecesOf("one ", "two ", "three"))])).versions;

  const edit = [[0, 1], ...piecesOf("2 "), [2, 1]];
  const [version] = (await commit(ada, [file("file", edit, { base: first, source: first })])).versions;
  expect(String(await ada.get("file"))).toBe("one 2 three");
  const body = { versions: [{ version, source: first }, { version, source: 99 }, { version: 99 }] };
  expect((await ada.call(api.readLists, { params: ada.params, body })).lists).toEqual([
    edit,
    piecesOf("one ", "2 ", "three"),
    null,
  ]);
});

test("a batch with a block that is not what it claims stores nothing", async () => {
  const ada = await box.owner();
  const [good, other] = ["good", "other"].map((text) => Buffer.concat(frameOf(blockOf(Buffer.from(text)))));
  const forged = Buffer.concat([other.subarray(0, -1), Buffer.from("!")]);
  const huge = Buffer.concat([other.subarray(0, 32), Buffer.from("ffffffff", "hex")]);
  for (const bad of [forged, other.subarray(0, -1), huge])
    expect(await statusOf(ada.sendFrames(Buffer.concat([good, bad])))).toBe(400);
  expect(await statusOf(ada.sendFrames(Buffer.alloc(0)))).toBe(400);
  expect(await statusOf(ada.sendFrames(Buffer.concat(Array(2001).fill(good))))).toBe(413);
  expect([await ada.missing("good", "other"), box.packsOf(ada.params.id)]).toEqual([[0, 1], []]);
});

const wrongSize = Buffer.from(piecesOf("x")[0], "base64").fill(9, 35).toString("base64");

test.each([
  ["a stale base", file("folder/file", []), 409],
  ["a base for what is not there", file("new", [], { base: 1 }), 409],
  ["a block that was never sent", file("new", piecesOf("unsent")), 422],
  ["a block of another size", file("new", [wrongSize]), 422],
  ["a list that is not one", file("new", ["AAAA"]), 400],
  ["a source that is not kept", file("new", [[0, 1]], { source: 99 }), 409],
  ["a run past its source's end", file("new", [[1, 1]], { source: 1 }), 400],
  [
    "more blocks than a file may have",
    file(
      "new",
      [
        [0, 300_000],
        [0, 300_000],
      ],
      { source: 1 },
    ),
    413,
  ],
  ["a path twice", file("fine", []), 400],
  ["a file below a file", file("folder/file/below", []), 409],
  ["a file below a new file", file("fine/below", []), 409],
  ["a file in place of a folder that is in use", file("folder", [], { base: 2 }), 409],
  ["a delete of a folder that is in use", { kind: "deleted", path: "folder", base: 2 }, 409],
  ["a time that no disk has", file("new", [], { modifiedAt: "0000-01-01T00:00:00Z" }), 400],
  ["half a surrogate pair", file("\ud800", []), 400],
])("a commit with %s changes nothing, and fails alone", async (_, change, status) => {
  const ada = await box.owner();
  await ada.put("folder/file", "x");
  const outcomes = [[file("fine", []), change], [file("beside", [])]].map((some) =>
    statusOf(commit(ada, some)),
  );
  expect(await Promise.all(outcomes)).toEqual([status, 200]);
  expect(await ada.paths()).toEqual(["beside", "folder", "folder/file"]);
});

test("a commit of too many pieces or changes is refused before any of them is parsed", async () => {
  const ada = await box.owner();
  const half = Array(MAX_BLOCKS / 2).fill("");
  await expect(commit(ada, [file("a", half), file("b", [...half, "not a piece"])])).rejects.toMatchObject({
    status: 400,
    message: "changes must have at most 500000 pieces in all.",
  });
  await expect(commit(ada, Array(1001).fill(null))).rejects.toThrow(/^changes must be at most 1000.$/);
  for (const changes of [null, [null], [file("a", null)]])
    expect(await statusOf(commit(ada, changes))).toBe(400);
});

test("with its storage full, a namespace takes deletes, but none of what is not there", async () => {
  const ada = await box.owner();
  const { version } = await ada.put("file", "x");
  await box.db.$client.query("insert into drive.quotas values ($1, 1)", [ada.id]);
  const deleting = (path, base) => statusOf(commit(ada, [{ kind: "deleted", path, base }]));
  expect([await deleting("nothing", 0), await deleting("file", version)]).toEqual([507, 200]);
});

test("a folder and what is in it can go in one commit", async () => {
  const ada = await box.owner();
  await ada.put("folder/file", "x");
  await commit(ada, [file("folder", [], { base: 2 }), { kind: "deleted", path: "folder/file", base: 1 }]);
  expect(await ada.paths()).toEqual(["folder"]);
});

test("a reader who follows the cursor misses nothing while two instances commit", async () => {
  const ada = await box.owner();
  const writers = [ada, box.access(ada.token, ada.params.id, second.url)];
  const writing = Promise.all(
    Array.from({ length: 60 }, (_, i) => commit(writers[i % 2], [file(`f${i}`, [])])),
  );
  const seen = [];
  for (let cursor; seen.length < 60; ) {
    const page = await changes(ada, { cursor, limit: 7, wait: 5 });
    seen.push(...page.items.map(({ version }) => version));
    cursor = page.cursor;
  }
  await writing;
  expect(seen).toEqual(Array.from({ length: 60 }, (_, i) => i + 1));
});

test("a commit's cursor passes over its own changes, but never over anyone else's", async () => {
  const ada = await box.owner();
  const own = await commit(ada, [file("own", [])], { cursor: (await changes(ada)).cursor });
  expect((await changes(ada, { cursor: own.cursor })).items).toEqual([]);
  await ada.put("another's", "x");
  const { cursor } = await commit(ada, [file("later", [])], { cursor: own.cursor });
  expect((await changes(ada, { cursor })).items.map(({ path }) => path)).toEqual(["another's", "later"]);
});

test("a restored server refuses a cursor from the history that it lost, even once it has come as far again", async () => {
  const ada = await box.owner();
  const before = await commit(ada, [file("kept", [])]);
  const restore = await box.backUp(ada.params.id);
  const { cursor } = await commit(ada, [file("lost", [])]);
  await restore();
  expect(await statusOf(changes(ada, { cursor }))).toBe(410);
  await commit(ada, [file("since", [])]);
  expect(await statusOf(changes(ada, { cursor }))).toBe(410);
  expect(await statusOf(commit(ada, [file("blind", [])], { cursor }))).toBe(410);
  expect(await statusOf(changes(ada, { cursor: before.cursor }))).toBe(200);
});

test("a long poll ends with a commit on any instance, and when its own instance stops", async () => {
  const ada = await box.owner();
  const third = await box.instance();
  const waiter = box.access(ada.token, ada.params.id, third.url);
  let { cursor } = await changes(ada);
  for (const [path, writer] of Object.entries({ here: waiter, elsewhere: ada })) {
    const { answer } = await polling(waiter, cursor);
    await writer.put(path, "x");
    expect((await answer).items).toMatchObject([{ path }]);
    cursor = (await answer).cursor;
  }
  const { answer } = await polling(waiter, cursor);
  await third.stop();
  expect(await answer).toEqual({ items: [], next: null, cursor });
});

test("a long poll tells nothing to a member who was removed while it waited", async () => {
  const [ada, bob] = [await box.owner(), await box.owner()];
  await ada.call(api.share, { params: ada.params, body: { handle: bob.handle, role: "reader" } });
  const { answer } = await polling(box.access(bob.token, ada.params.id), (await changes(ada)).cursor);
  await ada.call(api.unshare, { params: { ...ada.params, userId: bob.id } });
  await ada.put("secret", "x");
  expect(await answer).toMatchObject({ status: 404 });
});

test("a version names the device that made it, which only its user can list", async () => {
  const [ada, bob] = [await box.owner(), await box.owner()];
  const id = randomUUID();
  for (const name of ["old name", "laptop"])
    await ada.call(api.registerDevice, { params: { id }, body: { name } });
  await commit(ada, [file("file", [])], { deviceId: id });
  expect((await changes(ada)).items).toMatchObject([{ userId: ada.id, deviceId: id }]);
  expect((await ada.call(api.listDevices)).items).toMatchObject([{ id, name: "laptop" }]);
  expect((await bob.call(api.listDevices)).items).toEqual([]);
});
