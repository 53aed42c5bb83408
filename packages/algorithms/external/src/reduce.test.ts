import fc from "fast-check";
import { expect, test } from "vitest";
import { MemoryDisk } from "./disk.ts";
import { Combiner, Partitions } from "./partitions.ts";
import { reduce } from "./reduce.ts";
import { bytesOf, viewOf } from "./spans.ts";
import { KeyTable, VALUE_BYTES } from "./table.ts";
import { countWords } from "./words.ts";

const dirty = (bytes) => new Uint8Array(bytes).fill(0xa5);
const textOf = (view, start, end) => Buffer.from(bytesOf(view, start + VALUE_BYTES, end)).toString();
const countsOf = (keys) => keys.reduce((all, key) => all.set(key, (all.get(key) ?? 0) + 1), new Map());
const keys = fc.array(fc.stringMatching(/^[ab\0]{0,7}$/), { maxLength: 1000, size: "max" });

function partitioned(disk, all, count) {
  const combiner = new Combiner(
    new KeyTable(dirty(512)),
    new Partitions({ disk, memory: dirty(256) }, count),
    7,
  );
  for (const key of all.map((text) => Buffer.from(text))) combiner.add(viewOf(key), 0, key.length);
  return combiner.finish();
}

test("each key is counted whole, in one table only, and the files of further splits are removed", () => {
  const property = fc.property(
    keys,
    fc.constantFrom(1, 4),
    fc.constantFrom(512, 50_000),
    (all, count, bytes) => {
      const disk = new MemoryDisk();
      const partitions = partitioned(disk, all, count);
      const counted = [];
      const onTable = (table) =>
        counted.push(
          ...Array.from(table, (entry) => [
            textOf(table.view, entry, table.endOf(entry)),
            table.countOf(entry),
          ]),
        );
      for (const runs of partitions) reduce({ disk, memory: dirty(bytes) }, { runs }, 7, { onTable });
      expect(counted.sort()).toEqual([...countsOf(all)].sort());
      expect(disk.files.size).toBe(partitions.flat().length);
    },
  );
  fc.assert(property, { seed: 1 });
});

test("a probe meets its key however often the partition is split", () => {
  const property = fc.property(keys, keys, (built, probed) => {
    const disk = new MemoryDisk();
    const [[runs], [probes]] = [partitioned(disk, built, 1), partitioned(disk, probed, 1)];
    const met = new Set();
    const onMatch = ({ view, start, end }) => met.add(textOf(view, start, end));
    reduce({ disk, memory: dirty(512) }, { runs, probes }, 7, { onMatch });
    expect(met).toEqual(new Set(probed.filter((key) => built.includes(key))));
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test("a partition is split for its distinct keys, and not for its size", () => {
  function passesFor(all) {
    const disk = new MemoryDisk();
    return reduce({ disk, memory: dirty(4096) }, { runs: partitioned(disk, all, 1)[0] }, 7, {});
  }
  expect(passesFor(Array.from({ length: 9000 }, (_, n) => (n % 10 ? "hot" : `${n % 300}`)))).toBe(1);
  expect(passesFor(Array.from({ length: 9000 }, (_, n) => `${n}`))).toBeGreaterThan(2);
});

test("bare words are counted as a Map counts them", () => {
  const words = fc.array(fc.oneof(fc.integer(), fc.integer({ min: -3, max: 3 })), {
    maxLength: 1000,
    size: "max",
  });
  const property = fc.property(words, fc.constantFrom(512, 50_000), (all, bytes) => {
    const disk = new MemoryDisk();
    const partitions = new Partitions({ disk, memory: dirty(64) }, 1);
    for (const word of all) partitions.addWord(0, word);
    const counted = [];
    const onTable = (words, counts) => counted.push(...Array.from(words, (word, i) => [word, counts[i]]));
    countWords({ disk, memory: dirty(bytes) }, partitions.finish()[0], 7, onTable);
    expect(counted.sort()).toEqual([...countsOf(all)].sort());
    expect(disk.files.size).toBeLessThan(2);
  });
  fc.assert(property, { seed: 1 });
});
