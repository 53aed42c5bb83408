import fc from "fast-check";
import { expect, test } from "vitest";
import { MemoryDisk } from "./disk.ts";
import { Sorter } from "./sorter.ts";

const hex = (bytes) => Buffer.from(bytes).toString("hex");
const sortedBy = (sorter) => Array.from(sorter.sorted(), hex);

function sorterOf(records, bytes, options) {
  const disk = new MemoryDisk();
  const sorter = new Sorter({ disk, memory: new Uint8Array(bytes).fill(0xa5) }, options);
  for (const record of records) sorter.add(Uint8Array.from(record));
  return { disk, sorter };
}

// Few different bytes, and zero among them, make for long ties and for records that differ only in length.
const record = fc
  .tuple(fc.nat(14), fc.array(fc.constantFrom(0, 0, 1, 127, 128, 255), { maxLength: 9 }))
  .map(([shared, rest]) => [...Array(shared > 9 ? shared : 0).fill(7), ...rest]);

test("it gives what a sort in memory gives, with any budget, and leaves no file", () => {
  const property = fc.property(
    fc.array(record, { maxLength: 1500, size: "max" }),
    fc.constantFrom(256, 1001, 8000, 100_000),
    fc.boolean(),
    (records, bytes, unique) => {
      const { disk, sorter } = sorterOf(records, bytes, { unique });
      const all = records.map(hex).sort();
      expect(sortedBy(sorter)).toEqual(unique ? [...new Set(all)] : all);
      expect(disk.files.size).toBe(0);
    },
  );
  fc.assert(property, { seed: 1 });
});

test("it touches the disk only once its memory is full", () => {
  const records = Array.from({ length: 100 }, (_, n) => [n]);
  expect(sorterOf(records, 4096).disk.files.size).toBe(0);
  expect(sorterOf(records, 512).disk.files.size).toBeGreaterThan(3);
});

test("a reader that stops early leaves no file, and the sorter can be used again", () => {
  const { disk, sorter } = sorterOf(
    Array.from({ length: 200 }, (_, n) => [200 - n]),
    512,
  );
  const [first] = sorter.sorted();
  expect([hex(first), disk.files.size]).toEqual(["01", 0]);
  sorter.add(Uint8Array.of(9));
  expect(sortedBy(sorter)).toEqual(["09"]);
});

test("records that each extend the one before do not overflow the stack", () => {
  const sorter = new Sorter({ disk: new MemoryDisk(), memory: new Uint8Array(2 ** 27) });
  const longest = new Uint8Array(28_000).fill(1);
  for (let length = longest.length; length > 0; length -= 4) sorter.add(longest.subarray(0, length));
  expect(Array.from(sorter.sorted(), ({ length }) => length)).toEqual(
    Array.from({ length: 7000 }, (_, n) => 4 * n + 4),
  );
});

test("records that share megabytes are still told apart, in runs that are cut early", () => {
  const sorter = new Sorter({ disk: new MemoryDisk(), memory: new Uint8Array(2 ** 26) }, { unique: true });
  for (const end of [[2], [1, 1], [], [2], [1]]) {
    sorter.add(Buffer.concat([Buffer.alloc(4.3e6), Buffer.from(end)]));
    sorter.spillIfOver(1);
  }
  expect(Array.from(sorter.sorted(), (record) => hex(record.subarray(4.3e6)))).toEqual([
    "",
    "01",
    "0101",
    "02",
  ]);
});

test("a record may be an eighth of the memory, and no more", () => {
  const records = Array.from({ length: 99 }, (_, n) => Array(128).fill(99 - n));
  const { sorter } = sorterOf(records, 1024);
  expect(() => sorter.add(new Uint8Array(129))).toThrow("over the limit of 128");
  expect(sortedBy(sorter)).toEqual(records.map(hex).sort());
});

test("a run that has been cut short is an error", () => {
  const { disk, sorter } = sorterOf(
    Array.from({ length: 100 }, (_, n) => [n]),
    512,
  );
  disk.files.get("0").pop();
  expect(() => sortedBy(sorter)).toThrow("cut short");
});
