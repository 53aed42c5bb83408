// The client against a disk that changes under it, or cannot do what is asked, and against paths that must be refused.
import fs, {
  appendFileSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join } from "node:path";
import { scratchDirectory } from "@casebook/platform/servers";
import { afterTest } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { noise } from "../../labs/noise.ts";
import { api } from "../api.ts";
import { drives } from "../testing.ts";
import { before, device } from "./testing.ts";

const box = await drives();

async function synced(files = {}) {
  const user = await box.owner();
  const a = device("a", box.first.url, user.token);
  a.write(files);
  await a.sync();
  return { user, a };
}

/** Stands in for one of the disk's calls, until the test ends or the returned function is called. */
function intercept(name, standIn) {
  const real = fs[name];
  const become = (call) => {
    fs[name] = call;
    syncBuiltinESMExports();
  };
  become((...args) => standIn(() => real(...args), ...args));
  afterTest(() => become(real));
  return () => become(real);
}

const failure = (code) => Object.assign(new Error(code), { code, syscall: "test" });
const contents = (one) => Object.values(one.tree()).filter(Boolean).sort();

test("a file that changes while it is read is sent whole, as it then is", async () => {
  const { user, a } = await synced();
  const [old, edited] = [noise(1e6, 1), noise(1e6, 2)];
  a.write({ file: old });
  const restore = intercept("readSync", (read, _descriptor, buffer) => {
    const count = read();
    if (old.subarray(0, 9).equals(buffer.subarray(0, 9))) a.write({ file: edited }, restore());
    return count;
  });
  await a.sync();
  expect(edited.equals(await user.get("file", 1))).toBe(true);
});

test.each([
  ["while its replacement is fetched", (a, edit) => a.sync({ meddle: before(api.readBlocks, edit) })],
  [
    "at the instant that it is replaced",
    (a, edit) => {
      intercept("renameSync", (rename, from) => (from.includes("/drafts/") && edit()) || rename());
      return a.sync();
    },
  ],
])("a file that is edited %s is kept", async (_, sync) => {
  const { user, a } = await synced({ file: "old" });
  await user.put("file", "theirs", 1);
  await sync(a, () => appendFileSync(a.at("file"), " and mine"));
  expect([contents(a), (await user.paths()).length]).toEqual([["old and mine", "theirs"], 2]);
});

test("a file that appears where a download is going, or is edited as it is deleted, is kept", async () => {
  const { user, a } = await synced({ doomed: "old" });
  await user.put("new", "theirs");
  await user.call(api.deleteFile, { params: user.params, query: { path: "doomed", base: 1 } });
  intercept(
    "renameSync",
    (rename, from) => (from === a.at("doomed") && appendFileSync(from, "er")) || rename(),
  );
  await a.sync({ meddle: before(api.readBlocks, () => a.write({ new: "mine" })) });
  expect(contents(a)).toEqual(["mine", "older", "theirs"]);
});

test("a path from the server cannot lead out of the folder or into its state", async () => {
  const { user, a } = await synced();
  const paths = [
    "../escaped",
    `${dirname(a.root)}/absolute`,
    ".casebook/state.json",
    ".CASEBOOK/x",
    "a/../../up",
  ];
  for (const [i, path] of paths.entries()) {
    await user.put(`file${i}`, "planted");
    const forge = "update drive.versions set path = $1 where namespace_id = $2 and version = $3";
    await box.db.$client.query(forge, [path, user.params.id, i + 1]);
  }
  const said = [];
  await a.sync({ say: (message) => said.push(message) });
  expect([said.length, a.tree(), readdirSync(dirname(a.root))]).toEqual([paths.length, {}, ["a"]]);
  expect((await a.sync()).notes).toEqual([]);
});

test("a symbolic link is not read through, written through, or taken for a deletion", async () => {
  const { user, a } = await synced({ "folder/file": "1", file: "2", "later/file": "3" });
  const outside = scratchDirectory(afterTest);
  writeFileSync(join(outside, "secret"), "secret");
  function link(path, target) {
    rmSync(a.at(path), { recursive: true });
    symlinkSync(target, a.at(path));
  }
  link("folder", outside);
  link("file", join(outside, "secret"));
  await user.put("file", "theirs", 1);
  for (const path of ["folder/new", "later/new"]) await user.put(path, path);
  const paths = await user.paths();

  const { skipped, failed } = await a.sync({ meddle: before(api.readBlocks, () => link("later", outside)) });
  expect([[...skipped.keys()].sort(), failed.size]).toEqual([["file", "folder", "later"], 0]);
  expect([await user.paths(), readdirSync(outside)]).toEqual([paths, ["secret"]]);
  expect(fs.readFileSync(join(outside, "secret"), "utf8")).toBe("secret");
});

test("a file is not read through a link that takes its folder's place after the scan", async () => {
  const { user, a } = await synced();
  const outside = scratchDirectory(afterTest);
  writeFileSync(join(outside, "file"), "secret");
  a.write({ first: "first", "later/file": "mine" });
  const restore = intercept("openSync", (open, file) => {
    if (file !== a.at("first")) return open();
    restore();
    renameSync(a.at("later"), a.at("moved"));
    symlinkSync(outside, a.at("later"));
    return open();
  });
  await a.sync();
  expect(await user.missing("secret")).toEqual([0]);
  expect(String(await user.get("moved/file"))).toBe("mine");
});

test("an overlay, whose files and folders are on different devices, is one file system, and a mount is another", async () => {
  const { user, a } = await synced();
  a.write({ "folder/file": "x", "mount/file": "y" });
  intercept("lstatSync", (look, path) => {
    const stats = look();
    if (stats?.isFile()) stats.dev += 1;
    if (path === a.at("mount")) stats.dev += 2;
    return stats;
  });
  expect((await a.sync()).notes).toEqual(['Skipped "mount": it is another file system.']);
  expect(await user.paths()).toEqual(["folder", "folder/file"]);
});

test("a name that cannot be stored is reported and skipped, on either side, and never deleted", async () => {
  const { user, a } = await synced();
  const long = "n".repeat(300);
  for (const path of [long, `${long}x/below`, "fine"]) await user.put(path, "x");
  mkdirSync(a.at(".Casebook"));
  for (let i = 0; i < 2; i++) {
    const { skipped, failed, down } = await a.sync();
    expect([new Set(skipped.keys()), failed.size]).toEqual([new Set([long, `${long}x`, ".Casebook"]), 0]);
    expect(down.moved).toBe(down.bytes);
  }
  expect([a.tree().fine, (await user.paths()).length]).toEqual(["x", 4]);
});

test("on a disk that is blind to case, a second spelling is skipped and a change of case arrives", async () => {
  const { user, a } = await synced({ readme: "one" });
  intercept("linkSync", (link, _from, to) => {
    if (readdirSync(dirname(to)).some((name) => join(dirname(to), name).toLowerCase() === to.toLowerCase()))
      throw failure("EEXIST");
    link();
  });
  await user.put("README", "two");
  expect([[...(await a.sync()).skipped.keys()], a.tree()]).toEqual([["README"], { readme: "one" }]);
  await user.call(api.deleteFile, { params: user.params, query: { path: "readme", base: 1 } });
  expect([(await a.sync()).notes, a.tree()]).toEqual([[], { README: "two" }]);
});

test("a disk without hard links still gets its files", async () => {
  const { user, a } = await synced({ file: "old" });
  intercept("linkSync", () => {
    throw failure("EPERM");
  });
  await user.put("file", "new", 1);
  await user.put("other", "other");
  await a.sync();
  expect([a.tree(), a.trash()]).toEqual([{ file: "new", other: "other" }, ["old"]]);
});

test("a full disk is named as such, and leaves the old file whole", async () => {
  const { user, a } = await synced({ file: "old" });
  await user.put("file", "new", 1);
  const restore = intercept("writeSync", (write, _descriptor, bytes) => {
    if (String(Buffer.from(bytes)) === "new") throw failure("ENOSPC");
    return write();
  });
  expect([(await a.sync()).notes, a.tree()]).toEqual([
    ['Not synced "file": the disk is full.'],
    { file: "old" },
  ]);
  restore();
  await a.sync();
  expect(a.tree()).toEqual({ file: "new" });
});

test("a folder that cannot be read is not taken for empty", async () => {
  const { user, a } = await synced({ "locked/file": "x" });
  intercept("readdirSync", (list, path) => {
    if (path === a.at("locked")) throw failure("EACCES");
    return list();
  });
  expect((await a.sync()).notes).toEqual(['Not synced "locked": permission denied.']);
  expect(await user.paths()).toEqual(["locked", "locked/file"]);
});

test("what the ignore file names is neither sent, fetched nor deleted, until it is named no more", async () => {
  const { user, a } = await synced({ "old.log": "old", "logs/kept": "kept" });
  const rules = "\uFEFF*.log\r\n!keep.log\r\n# A comment\r\nbuild/\r\ncaf\u00e9\r\n";
  a.write({
    ".casebookignore": rules,
    "new.log": "",
    "keep.log": "",
    "build/out": "",
    "cafe\u0301": "",
    ".DS_Store": "",
  });
  rmSync(a.at("old.log"));
  await user.put("logs/theirs.log", "theirs");
  await a.sync();
  expect(a.tree()["logs/theirs.log"]).toBeUndefined();
  renameSync(a.at("logs"), a.at("moved"));
  expect((await a.sync()).notes).toEqual([]);
  expect(await user.paths()).toEqual([
    ".casebookignore",
    "keep.log",
    "logs",
    "logs/theirs.log",
    "moved",
    "moved/kept",
    "old.log",
  ]);

  a.write({ ".casebookignore": "" });
  await a.sync();
  expect(a.tree()["logs/theirs.log"]).toBe("theirs");
  expect(await user.paths()).toContain("new.log");
});

test("an ignore file that loses a conflict still keeps its files here", async () => {
  const { user, a } = await synced();
  await user.put(".casebookignore", "*.log\n!secret\n");
  a.write({ ".casebookignore": "secret\n", secret: "x", "new.log": "y" });
  const { conflicts } = await a.sync();
  expect(await user.paths()).toEqual([".casebookignore", ...conflicts]);
});

test("an ignore file that is not UTF-8 stops the sync before it sends anything", async () => {
  const { user, a } = await synced();
  a.write({ ".casebookignore": Buffer.from("secret\n", "utf16le"), secret: "x" });
  await expect(a.sync()).rejects.toThrow("save it as UTF-8");
  expect(await user.paths()).toEqual([]);
});
