// The LSM tree against LevelDB, each called from JavaScript in this process.
import assert from "node:assert/strict";
import { hash, randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { openDirectory } from "@casebook/kv/directory";
import { atLeast, concurrently, type Experiment } from "@casebook/platform/lab";
import { LsmTree } from "@casebook/storage";
import { ClassicLevel } from "classic-level";
import { VALUE_BYTES } from "./clusters.ts";

const WRITERS = 64;

interface Contestant {
  put(key: string, value: string): Promise<void>;
  fill(entries: [string, string][]): Promise<void>;
  /** Each way that it has to read. */
  gets: ((key: string) => string | undefined | Promise<string | undefined>)[];
  close(): Promise<void>;
}

async function lsmTree(path: string): Promise<Contestant> {
  const tree = await LsmTree.open(await openDirectory(path));
  return {
    put: (key, value) => tree.write([[key, value]]),
    fill: (entries) => tree.write(entries),
    gets: [(key) => tree.get(key)],
    close: () => tree.close(),
  };
}

async function levelDb(path: string): Promise<Contestant> {
  const db = new ClassicLevel<string, string>(path);
  await db.open();
  return {
    put: (key, value) => db.put(key, value, { sync: true }),
    fill: (entries) => db.batch(entries.map(([key, value]) => ({ type: "put", key, value }))),
    gets: [(key) => db.getSync(key), (key) => db.get(key)],
    close: () => db.close(),
  };
}

export const engine: Experiment = async ({ quick, scratch }) => {
  const [stored, writes, reads] = quick ? [20_000, 2000, 5000] : [1_000_000, 100_000, 300_000];
  const keys = Array.from({ length: stored + writes }, (_, i) => hash("md5", String(i)));
  const values = Array.from({ length: 10_007 }, () => randomBytes((3 * VALUE_BYTES) / 4).toString("base64"));
  const entry = (i: number): [string, string] => [keys[i] ?? "", values[i % values.length] ?? ""];

  const arm = (open: (path: string) => Promise<Contestant>) => async () => {
    const path = join(scratch.directory, "engine");
    const { put, fill, gets, close } = await open(path);
    for (let from = 0; from < stored; from += 1000)
      await fill(Array.from({ length: 1000 }, (_, i) => entry(from + i)));
    const writing = await concurrently(writes, WRITERS, (i) => put(...entry(stored + i)));
    const reading = [];
    for (const get of gets) {
      const readOne = async (i: number) => {
        const [key, value] = entry((i * 104_729) % keys.length);
        assert.equal(await get(key), value);
      };
      reading.push(await concurrently(reads, WRITERS, readOne));
    }
    await close();
    await rm(path, { recursive: true });
    return { "writes/s": writes / writing, "reads/s": reads / Math.min(...reading) };
  };

  const count = (number: number) => number.toLocaleString("en-US");
  return {
    method: `A store is filled with ${count(stored)} random keys and values of ${VALUE_BYTES} bytes. ${WRITERS} callers then make ${count(writes)} synced writes, and ${count(reads)} random reads, whose answers are checked. The files are in the page cache. classic-level has its default settings, and the faster of its get and getSync counts.`,
    arms: { "LSM tree": arm(lsmTree), "classic-level": arm(levelDb) },
    claims: (median) =>
      ["writes", "reads"].map((what) =>
        atLeast(
          "timing",
          `Times classic-level's ${what}`,
          median("LSM tree", `${what}/s`) / median("classic-level", `${what}/s`),
          1,
        ),
      ),
  };
};
