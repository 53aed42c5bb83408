// What each engine writes, reads and keeps for a byte of data, on the real disk.
import assert from "node:assert/strict";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { hash32 } from "@casebook/hashing";
import { atLeast, atMost, concurrently, type Experiment } from "@casebook/platform/lab";
import { BTree, type Disk, type Engine, LsmTree } from "@casebook/storage";
import { openDirectory } from "../src/node/directory.ts";

const [WRITTEN, KEPT, HIT, MISS] = [
  "bytes written a byte",
  "bytes kept a byte",
  "reads a hit",
  "reads a miss",
];
const [WRITERS, VALUE_BYTES, LOOKUPS] = [64, 256, 5000];

function metered(disk: Disk) {
  const counts = { bytes: 0, reads: 0 };
  const open: Disk["open"] = (name) => {
    const file = disk.open(name);
    return {
      get size() {
        return file.size;
      },
      sync: file.sync,
      close: file.close,
      read(into, length, position) {
        counts.reads++;
        return file.read(into, length, position);
      },
      write(bytes, position) {
        counts.bytes += bytes.length;
        file.write(bytes, position);
      },
    };
  };
  return { disk: { ...disk, open }, counts };
}

export const engines: Experiment = async ({ quick, scratch }) => {
  const [keys, memtableBytes] = quick ? [2500, 2 ** 15] : [100_000, 2 ** 20];
  const keyAt = (i: number) => `${hash32(String(i)).toString(16)}/${i}`.padEnd(16, "/");
  const valueAt = (write: number) => String(write).padEnd(VALUE_BYTES);
  const dataBytes = keys * (16 + VALUE_BYTES);

  const arm = (open: (disk: Disk) => Promise<Engine>) => async () => {
    const path = join(scratch.directory, "engine");
    const { disk, counts } = metered(await openDirectory(path));
    const engine = await open(disk);
    const seconds = await concurrently(2 * keys, WRITERS, (i) =>
      engine.write([[keyAt(i % keys), valueAt(i)]]),
    );
    if (engine instanceof LsmTree) await engine.settled();

    function readsEach(expected: (i: number) => [key: string, value: string | undefined]) {
      counts.reads = 0;
      for (let i = 0; i < LOOKUPS; i++) assert.equal(engine.get(expected(i)[0]), expected(i)[1]);
      return counts.reads / LOOKUPS;
    }
    const spread = (i: number) => (i * 7919) % keys;
    const hit = readsEach((i) => [keyAt(spread(i)), valueAt(keys + spread(i))]);
    const miss = readsEach((i) => [keyAt(keys + i), undefined]);
    await engine.close();
    const files = disk.list().map(disk.open);
    const kept = files.reduce((sum, file) => sum + file.size, 0);
    for (const file of files) file.close();
    await rm(path, { recursive: true });
    return {
      "writes/s": (2 * keys) / seconds,
      [WRITTEN]: counts.bytes / (2 * dataBytes),
      [KEPT]: kept / dataBytes,
      [HIT]: hit,
      [MISS]: miss,
    };
  };

  return {
    method: `${keys.toLocaleString("en-US")} random keys with values of ${VALUE_BYTES} bytes are each written twice, by ${WRITERS} writers who wait for their syncs, and then ${LOOKUPS.toLocaleString("en-US")} that are there and as many that are not are looked up. The memtable is ${memtableBytes / 1024} KiB, so that there are as many merges as in a larger store. A read is of about 4 KB.`,
    arms: {
      "LSM tree": arm((disk) => LsmTree.open(disk, { memtableBytes })),
      "LSM tree, no filters": arm((disk) => LsmTree.open(disk, { memtableBytes, filterBitsPerKey: 0 })),
      "B+Tree": arm((disk) => BTree.open(disk)),
    },
    claims: (median) => [
      atLeast(
        "count",
        "Bytes written, B+Tree over LSM tree",
        median("B+Tree", WRITTEN) / median("LSM tree", WRITTEN),
        2,
      ),
      atLeast(
        "count",
        "% of a miss's reads that filters save",
        100 * (1 - median("LSM tree", MISS) / median("LSM tree, no filters", MISS)),
        97,
      ),
      atMost("count", "Reads for a hit in the B+Tree", median("B+Tree", HIT), 1.1),
    ],
  };
};
