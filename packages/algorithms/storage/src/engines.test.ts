// The contract of an engine, run against both.
import { setImmediate } from "node:timers/promises";
import { seededRandom } from "@casebook/hashing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BTree, Corruption, LsmTree, Overlay, pagesOf, SimulatedDisk } from "./index.ts";

const END = "\uffff\uffff";
const instantly = async () => {};
const everything = (engine) => [...pagesOf(engine, "", END)].flat();
const sorted = (model) => [...model].sort(([a], [b]) => (a < b ? -1 : 1));
function applied(model, changes) {
  const next = new Map(model);
  for (const [key, value] of changes) value === null ? next.delete(key) : next.set(key, value);
  return next;
}

const key = fc
  .tuple(fc.string({ unit: fc.constantFrom("a", "b", "é", "🙂", "🙃", "\ufffd"), maxLength: 3 }), fc.nat(9))
  .map(([start, length]) => start + "k".repeat(length === 0 ? 1000 : 0));
const value = fc
  .tuple(fc.string({ unit: "binary", maxLength: 3 }), fc.constantFrom(0, 1, 20, 300, 1000, 4080, 9000))
  .map(([start, length]) => start + "v".repeat(length));
const batch = fc.array(fc.tuple(key, fc.option(value, { freq: 3 })), { maxLength: 12 });
const batches = (minLength) => fc.array(batch, { minLength, maxLength: 2 * minLength });

describe.each([
  ["the LSM tree", (disk) => LsmTree.open(disk, { memtableBytes: 8000, blockBytes: 500 })],
  ["the B+Tree", (disk) => BTree.open(disk)],
])("%s", (_name, open) => {
  test("agrees with a map, on gets and on scans in pages, across restarts", async () => {
    const property = fc.asyncProperty(batches(30), key, key, async (writes, from, to) => {
      const disk = new SimulatedDisk(setImmediate);
      let [engine, model] = [await open(disk), new Map()];
      for (const [i, changes] of writes.entries()) {
        await engine.write(changes);
        model = applied(model, changes);
        for (const [key] of [...changes, [from]]) expect(engine.get(key)).toBe(model.get(key));
        if (i % 13 === 12) engine = await engine.close().then(() => open(disk));
      }
      for (const [key, value] of model) expect(engine.get(key)).toBe(value);
      const scanned = [];
      for (let page = { next: from }; page.next !== undefined; scanned.push(...page.entries)) {
        page = engine.scan(page.next, to, 3);
        expect(page.entries.length).toBeLessThanOrEqual(3);
      }
      expect(scanned).toEqual(sorted(model).filter(([key]) => key >= from && key < to));
      expect(everything(engine)).toEqual(sorted(model));
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });

  test("a power cut at any point, even in a recovery, keeps every acknowledged write, and the next whole or not at all", async () => {
    const outcomes = { kept: 0, lost: 0 };
    const property = fc.asyncProperty(batches(12), fc.nat(), async (writes, seed) => {
      const random = seededRandom(seed);
      const cuts = [];
      const watched = (states, files) => {
        const disk = new SimulatedDisk(() => {
          cuts.push({ files: disk.afterPowerCut(random), allowed: states(), isFirst: !files });
          return setImmediate();
        }, files);
        return disk;
      };
      let [before, after] = [new Map(), new Map()];
      const engine = await open(watched(() => [before, after]));
      for (const changes of writes) {
        after = applied(before, changes);
        await engine.write(changes);
        before = after;
      }
      await engine.close();

      for (const { files, allowed, isFirst } of cuts) {
        if (isFirst && random() < 0.2) await open(watched(() => allowed, files));
        const recovered = await open(new SimulatedDisk(instantly, files));
        const found = JSON.stringify(everything(recovered));
        const [isOld, isNew] = allowed.map((model) => JSON.stringify(sorted(model)) === found);
        expect(isOld || isNew).toBe(true);
        if (isOld !== isNew) outcomes[isNew ? "kept" : "lost"]++;
        await recovered.write([["again", "written"]]);
        await recovered.close();
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 8 });
    expect(Math.min(outcomes.kept, outcomes.lost)).toBeGreaterThan(10);
  });

  test("a flipped bit anywhere is reported or harmless, and never read as data", async () => {
    const disk = new SimulatedDisk(instantly);
    const [engine, random] = [await open(disk), seededRandom(1)];
    let model = new Map();
    for (const changes of fc.sample(batch, { seed: 1, numRuns: 12 })) {
      await engine.write(changes);
      model = applied(model, changes);
    }
    await engine.close();

    let reported = 0;
    for (let trial = 0; trial < 400; trial++) {
      const files = disk.afterPowerCut(() => 0.99);
      const bytes = [...files.values()][trial % files.size];
      // Most of a file is values, so its ends get more than their share.
      const at = Math.floor(random() * (trial % 3 ? bytes.length : 80));
      bytes[trial % 2 ? at : bytes.length - 1 - at] ^= 1 << (trial % 8);
      try {
        const damaged = await open(new SimulatedDisk(instantly, files));
        for (const [key, value] of model) expect(damaged.get(key) === value).toBe(true);
        expect(everything(damaged).length).toBe(model.size);
      } catch (error) {
        if (!(error instanceof Corruption)) throw error;
        reported++;
      }
    }
    expect(reported).toBeGreaterThan(40);
  });

  test("concurrent writes share a commit, apply in order, and are not seen before it", async () => {
    let waits = 0;
    const engine = await open(new SimulatedDisk(() => setImmediate(waits++)));
    waits = 0;
    const writes = Array.from({ length: 100 }, (_, i) => engine.write([["key", String(i)]]));
    expect(engine.get("key")).toBeUndefined();
    await Promise.all(writes);
    expect([engine.get("key"), waits <= 3]).toEqual(["99", true]);
  });

  test("a key too long or half a surrogate pair fails alone, but a failed sync fails all that follows", async () => {
    let failure;
    const engine = await open(new SimulatedDisk(async () => failure && Promise.reject(failure)));
    const results = await Promise.allSettled(
      [
        ["é".repeat(513), ""],
        ["\ud83d", ""],
        ["key", "\ud83d"],
        ["key", "kept"],
      ].map((change) => engine.write([change])),
    );
    expect(results.map(({ status }) => status)).toEqual(["rejected", "rejected", "rejected", "fulfilled"]);
    failure = new Error("EIO");
    await expect(engine.write([["key", "lost"]])).rejects.toThrow("EIO");
    failure = undefined;
    await expect(engine.write([["key", "lost"]])).rejects.toThrow("EIO");
    expect(engine.get("key")).toBe("kept");
  });

  test("overwriting the same keys does not grow the files without end", async () => {
    const disk = new SimulatedDisk(instantly);
    const engine = await open(disk);
    for (let i = 0; i < 2000; i++)
      await engine.write([[`key${i % 20}`, String(i).padEnd(i % 2 ? 300 : 1500)]]);
    await engine.settled?.();
    expect(disk.list().reduce((bytes, name) => bytes + disk.open(name).size, 0)).toBeLessThan(120_000);
  });

  test("a file of another engine or a later version is refused", async () => {
    const files = new Map([["1.v2.log", Buffer.alloc(0)]]);
    await expect(open(new SimulatedDisk(instantly, files))).rejects.toThrow("a later version's");
  });

  test("an overlay shows changes at once, and the engine only after their commit", async () => {
    const engine = await open(new SimulatedDisk(setImmediate));
    await engine.write([
      ["a", "old"],
      ["b", "old"],
    ]);
    const overlay = new Overlay(engine);
    overlay.set("a", null);
    overlay.set("c", "first");
    const first = overlay.commit();
    overlay.set("c", "second");
    expect([overlay.get("a"), engine.get("a")]).toEqual([undefined, "old"]);
    await first;
    expect(everything(overlay)).toEqual([
      ["b", "old"],
      ["c", "second"],
    ]);
    expect(engine.get("c")).toBe("first");
  });
});

test("an LSM tree with a table missing does not open", async () => {
  const disk = new SimulatedDisk(instantly);
  const engine = await LsmTree.open(disk, { memtableBytes: 1 });
  for (const key of "abc") await engine.write([[key, ""]]);
  await engine.close();
  const files = disk.afterPowerCut(() => 0.99);
  for (const lost of [...files.keys()].filter((name) => name.endsWith(".table"))) {
    const rest = new Map([...files].filter(([name]) => name !== lost));
    await expect(LsmTree.open(new SimulatedDisk(instantly, rest))).rejects.toThrow(Corruption);
  }
  expect(files.size).toBe(3);
});
