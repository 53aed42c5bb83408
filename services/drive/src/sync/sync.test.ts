import {
  chmodSync,
  cpSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { Problem } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { afterTest, faultyLink, skip } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { noise, spliced } from "../../labs/noise.ts";
import { api } from "../api.ts";
import { drives } from "../testing.ts";
import { before, device } from "./testing.ts";
import { watch } from "./watch.ts";

const box = await drives();
const second = await box.instance();
const big = noise(1e6, 1);

/** Two devices of one user, in sync with these files. */
async function pair(files = {}) {
  const user = await box.owner();
  const [a, b] = [device("a", box.first.url, user.token), device("b", second.url, user.token)];
  a.write(files);
  const settle = async (options) => {
    for (const one of [a, b, a]) await one.sync(options);
    expect(a.tree()).toEqual(b.tree());
    return a.tree();
  };
  await settle();
  return { user, a, b, settle };
}

const numbered = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`all/${i}`, `file ${i}`]));
const contents = (tree) => Object.values(tree).filter(Boolean).sort();
const answering = (answer) => ({ confirm: async () => answer });

test("empty files and folders, the executable bit, times, and names that differ only in case or form all arrive", async () => {
  const { a, b, settle } = await pair();
  a.write({
    empty: "",
    "run.sh": "#!",
    Readme: "1",
    README: "2",
    "\u00e9": "3",
    "e\u0301": "4",
    "new\nline\\ ": "5",
  });
  mkdirSync(a.at("nothing/inside"), { recursive: true });
  chmodSync(a.at("run.sh"), 0o755);
  utimesSync(a.at("empty"), 1e9, 1e9);
  utimesSync(a.at("Readme"), -5, new Date(-5000));
  const sent = a.tree();
  expect(await settle()).toEqual(sent);
  expect([Object.keys(sent).length, sent["run.sh*"], statSync(b.at("empty")).mtimeMs]).toEqual([
    9,
    "#!",
    1e12,
  ]);
});

test("a sync with nothing to do reads no file, and one that was only touched makes no version", async () => {
  const { a, b, user } = await pair({ big, small: "x" });
  const asked = [];
  await b.sync({ meddle: (route, proceed) => asked.push(route) && proceed() });
  expect(asked).toEqual([api.getNamespace, api.registerDevice, api.changes]);
  utimesSync(a.at("big"), 1, 1);
  expect((await a.sync()).isQuiet).toBe(true);
  expect((await user.call(api.changes, { params: user.params })).cursor).toMatch(/^2\./);
});

test("an edit is noticed even if it keeps the file's size and time", async () => {
  const { a, settle } = await pair();
  for (const file of ["one", "two"]) {
    a.write({ file });
    utimesSync(a.at("file"), 1e9, 1e9);
    expect(await settle()).toEqual({ file });
  }
});

test("a small edit moves one block each way, and not the list of the others", async () => {
  const { a, b } = await pair({ big });
  a.write({ big: spliced(big, 500_000, 0, Buffer.from("more")) });
  for (const { up, down, traffic, saved } of [await a.sync(), await b.sync()]) {
    expect(up.moved + down.moved).toBeLessThan(16_385);
    // The whole list would be 11,700 bytes.
    expect(traffic.sent + traffic.received - up.moved - down.moved).toBeLessThan(6000);
    expect(saved).toBeGreaterThan(980_000);
  }
  expect([b.tree(), b.trash()]).toEqual([a.tree(), [big.toString("latin1")]]);
});

test("renames and copies move no blocks, and a renamed folder is no mass delete", async () => {
  const { a, b } = await pair({ big, ...numbered(10) });
  const { ino } = statSync(b.at("big"));
  renameSync(a.at("big"), a.at("BIG"));
  renameSync(a.at("all"), a.at("All"));
  const reports = [await a.sync(), await b.sync()];
  cpSync(a.at("BIG"), a.at("copy"));
  reports.push(await a.sync(), await b.sync());
  expect(reports.map(({ up, down, notes }) => [up.moved + down.moved, notes])).toEqual(
    Array(4).fill([0, []]),
  );
  expect([b.tree(), statSync(b.at("BIG")).ino]).toEqual([a.tree(), ino]);
});

test("an interrupted upload resumes", async () => {
  const { a, settle } = await pair();
  a.write({ huge: noise(3e6, 2) });
  const meddle = before(api.putBlocks, () => Promise.reject(new Error("Cut")), 2);
  await expect(a.sync({ meddle })).rejects.toThrow("Cut");
  expect((await a.sync()).up.moved).toBeLessThan(2.7e6);
  expect((await settle()).huge).toHaveLength(3e6);
});

test("concurrent edits keep both, one as a conflict copy, unless they are the same", async () => {
  const { a, b, settle } = await pair({ "plan.md": "old", same: "old" });
  a.write({ "plan.md": "from a", same: "new", ["n".repeat(255)]: "long a" });
  b.write({ "plan.md": "from b", same: "new", ["n".repeat(255)]: "long b" });
  const tree = await settle();
  expect(contents(tree)).toEqual(["from a", "from b", "long a", "long b", "new"]);
  expect(Object.keys(tree).find((path) => tree[path] === "from b")).toMatch(
    /^plan \(conflict from b \d{4}-\d\d-\d\d\)\.md$/,
  );
});

test("a file that was set aside for a download that then failed is not taken for deleted", async () => {
  const { user, a } = await pair({ file: "old" });
  await user.put("file", "theirs", 1);
  a.write({ file: "mine" });
  const meddle = before(api.readBlocks, () => Promise.reject(new Error("Cut")));
  await expect(a.sync({ meddle })).rejects.toThrow("Cut");
  await user.call(api.restore, { params: { ...user.params, version: 1 } });
  await a.sync();
  expect([contents(a.tree()), String(await user.get("file"))]).toEqual([["mine", "old"], "old"]);
});

test("a commit that loses a race becomes a conflict copy in the same sync", async () => {
  const { a, b } = await pair({ file: "old" });
  a.write({ file: "from a" });
  b.write({ file: "from b" });
  expect((await b.sync({ meddle: before(api.commit, a.sync) })).conflicts).toHaveLength(1);
  await a.sync();
  expect([contents(a.tree()), a.tree()]).toEqual([["from a", "from b"], b.tree()]);
});

test.each(["a", "b"])(
  "an edit beats a delete, of the file or of its folder, when %s edits",
  async (editor) => {
    const { settle, ...devices } = await pair({
      "folder/edited": "old",
      "folder/other": "other",
      kept: "kept",
    });
    devices[editor].write({ "folder/edited": "new" });
    rmSync(devices[editor === "a" ? "b" : "a"].at("folder"), { recursive: true });
    expect(await settle()).toEqual({ "folder/": "", "folder/edited": "new", kept: "kept" });
  },
);

test("a file and a folder can take each other's place", async () => {
  const { a, b, settle } = await pair({ file: "file", "folder/inside": "inside" });
  for (const path of ["file", "folder"]) rmSync(a.at(path), { recursive: true });
  a.write({ "file/inside": "new inside", folder: "new file" });
  b.write({ "folder/late": "late" });
  const tree = await settle();
  expect(tree).toMatchObject({ "file/inside": "new inside", folder: "new file" });
  expect(contents(tree)).toEqual(["late", "new file", "new inside"]);
});

test("a chmod and an edit merge, and a private file stays private", async () => {
  const { a, b, settle } = await pair({ script: "old" });
  a.write({ script: "new" });
  chmodSync(b.at("script"), 0o700);
  expect(await settle()).toEqual({ "script*": "new" });
  expect(statSync(b.at("script")).mode & 0o777).toBe(0o700);
});

test("what is deleted stays in the trash for 30 days", async () => {
  const { a, b, settle } = await pair({ file: "gone" });
  rmSync(a.at("file"));
  expect([await settle(), b.trash()]).toEqual([{}, ["gone"]]);
  const token = await box.token({ userId: (await box.user()).id, expiresAtMs: Date.now() + 40 * 86_400_000 });
  const later = { server: { url: box.first.url, token }, namespace: "home" };
  for (const [days, trash] of [
    [29, ["gone"]],
    [2, []],
  ]) {
    skip(days * 86_400_000);
    await b.sync(later);
    expect(b.trash()).toEqual(trash);
  }
});

test("a mass delete asks on each side, and the rest goes on while it waits", async () => {
  const { a, b, user } = await pair(numbered(5));
  rmSync(a.at("all"), { recursive: true });
  a.write({ new: "new" });
  expect((await a.sync()).notes).toEqual([
    expect.stringContaining("5 files that would be deleted on the server"),
  ]);
  expect(await user.paths()).toHaveLength(7);
  await a.sync(answering("delete"));
  expect(await user.paths()).toEqual(["new"]);

  expect((await b.sync()).notes).toEqual([expect.stringContaining("5 files that would be deleted here")]);
  expect([contents(b.tree()).length, await user.paths()]).toEqual([6, ["new"]]);
  await b.sync(answering("delete"));
  expect([b.tree(), b.trash().length]).toEqual([{ new: "new" }, 5]);
});

test.each(["keep", "delete"])("a mass delete can be undone, when the deleter answers %s", async (answer) => {
  const { a, settle } = await pair(numbered(5));
  const tree = a.tree();
  rmSync(a.at("all"), { recursive: true });
  await a.sync(answering(answer));
  expect(await settle(answering("keep"))).toEqual(tree);
});

test("a folder that is missing, or an empty mount point, deletes nothing", async () => {
  const { a, b } = await pair(numbered(2));
  const unmount = () => {
    renameSync(a.root, `${a.root}.away`);
    mkdirSync(a.root);
  };
  await expect(a.sync({ ...answering("delete"), meddle: before(api.changes, unmount) })).rejects.toThrow(
    "unmounted",
  );
  await a.sync(answering("delete"));
  rmSync(a.root, { recursive: true });
  await a.sync(answering("delete"));
  expect([(await b.sync()).isQuiet, a.tree()]).toEqual([true, b.tree()]);
});

test("a reset server changes no file, and the folder can be linked to it anew", async () => {
  const { a } = await pair(numbered(2));
  const tree = a.tree();
  const stranger = await box.owner();
  const server = { url: box.first.url, token: stranger.token };
  await expect(a.sync({ server, ...answering("delete") })).rejects.toThrow("No file was changed");
  await a.sync({ server, namespace: "home", ...answering("delete") });
  expect([a.tree(), await stranger.paths()]).toEqual([tree, ["all", "all/0", "all/1"]]);
});

test("a restored server gets back what it lost, with no conflict", async () => {
  const { a, user, settle } = await pair({ edited: "old", untouched: "same" });
  const restore = await box.backUp(user.params.id);
  a.write({ edited: "new", added: "added" });
  await a.sync();
  await restore();
  await user.put("since", "since");
  await user.put("as far again", "again");
  expect(await settle(answering("delete"))).toEqual({
    added: "added",
    "as far again": "again",
    edited: "new",
    since: "since",
    untouched: "same",
  });
});

test("a damaged state stops the sync, and deleting it loses nothing", async () => {
  const { a, settle } = await pair({ file: "x" });
  const state = a.at(".casebook/state.json");
  writeFileSync(state, readFileSync(state).subarray(0, 50));
  await expect(a.sync()).rejects.toThrow("is damaged");
  rmSync(state);
  expect(await settle()).toEqual({ file: "x" });
});

test("a reader gets the files, and keeps its own edits to itself", async () => {
  const { user } = await pair({ edited: "1", deleted: "2" });
  const guest = await box.user();
  const c = device("c", box.first.url, guest.token);
  const namespace = `${user.handle}/home`;
  await expect(c.sync({ namespace })).rejects.toThrow("nor shared with you");
  await user.call(api.share, { params: user.params, body: { handle: guest.handle, role: "reader" } });
  await c.sync({ namespace });
  c.write({ edited: "mine" });
  rmSync(c.at("deleted"));
  expect((await c.sync()).notes).toEqual(['Skipped "edited": you may only read this namespace.']);
  expect([c.tree(), String(await user.get("edited"))]).toEqual([{ edited: "mine", deleted: "2" }, "1"]);
});

test("a file over the quota is named, the others go on, and a rename or a delete makes no trouble", async () => {
  const { a, user } = await pair({ big });
  await box.db.$client.query("insert into drive.quotas values ($1, 1100000)", [user.id]);
  renameSync(a.at("big"), a.at("renamed"));
  a.write({ more: noise(200_000, 3), small: "x" });
  expect((await a.sync()).notes).toEqual([
    expect.stringMatching(/"more": the quota is full: it needs 200 kB/),
  ]);
  expect(await user.paths()).toEqual(["renamed", "small"]);
  rmSync(a.at("renamed"));
  expect([(await a.sync()).notes, await user.paths()]).toEqual([[], ["more", "small"]]);
});

test("a file with a block that the server cannot read is named, and the others arrive", async () => {
  const { user, b } = await pair({ broken: "old" });
  const packs = box.packsOf(user.params.id);
  await user.put("broken", "new", 1);
  rmSync(box.packsOf(user.params.id).find((pack) => !packs.includes(pack)));
  await user.put("fine", "fine");
  expect([...(await b.sync()).failed.keys()]).toEqual(["broken"]);
  expect(b.tree()).toEqual({ broken: "old", fine: "fine" });
});

test("an edit that reuses damaged blocks sends them again", async () => {
  const file = noise(20_000, 4);
  const { a, user, settle } = await pair({ file });
  for (const pack of box.packsOf(user.params.id)) rmSync(pack);
  const c = device("c", box.first.url, user.token);
  expect([...(await c.sync()).failed.keys()]).toEqual(["file"]);
  a.write({ file: Buffer.concat([file, Buffer.from("more")]) });
  await a.sync();
  expect((await c.sync()).notes).toEqual([]);
  expect(c.tree()).toEqual(await settle());
});

test("files whose lists are too long to fetch together are fetched apart", async () => {
  const { a, b } = await pair();
  a.write(numbered(3));
  await a.sync();
  const refusing = (times) => (route, proceed) =>
    route === api.readLists && times-- > 0 ? Promise.reject(new Problem(413, "Too many.")) : proceed();
  await expect(b.sync({ meddle: refusing(Infinity) })).rejects.toThrow("Too many.");
  await b.sync({ meddle: refusing(2) });
  expect(b.tree()).toEqual(a.tree());
});

test("a writer's file over the owner's quota is named, the others go on, and a delete makes room", async () => {
  const { user } = await pair({ old: noise(60_000, 2) });
  await box.db.$client.query("insert into drive.quotas values ($1, 100000)", [user.id]);
  const guest = await box.user();
  await user.call(api.share, { params: user.params, body: { handle: guest.handle, role: "writer" } });
  const c = device("c", box.first.url, guest.token);
  await c.sync({ namespace: `${user.handle}/home` });
  c.write({ more: noise(60_000, 3), small: "x" });
  expect((await c.sync()).notes).toEqual([`Not synced "more": the owner's quota is full.`]);
  expect(await user.paths()).toEqual(["old", "small"]);
  rmSync(c.at("old"));
  expect([(await c.sync()).notes, await user.paths()]).toEqual([[], ["more", "small"]]);
});

test("two watched folders follow each other, into new folders and through an outage", async () => {
  const { a, b, user } = await pair();
  const link = await faultyLink(box.first.url, afterTest);
  const stop = new AbortController();
  const watching = [a, b].map(async (one) => {
    const folder = await one.open({ server: { url: link.url, token: user.token, retries: 20 } });
    await watch(folder, { onSync() {}, onOutage() {} }, stop.signal).finally(() => folder.close());
  });
  afterTest(() => stop.abort() ?? Promise.all(watching));
  // Well within one long poll, so it is the events that are tested.
  const arrives = (one, path, text) => until(path, () => one.tree()[path] === text, 20_000);

  a.write({ "new/file": "one" });
  await arrives(b, "new/file", "one");
  link.become("cut");
  b.write({ "new/file": "two" });
  await until("a try in vain", () => link.refused() > 0);
  link.become("healthy");
  await arrives(a, "new/file", "two");
});
