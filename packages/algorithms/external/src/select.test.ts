import fc from "fast-check";
import { expect, test } from "vitest";
import { MemoryDisk } from "./disk.ts";
import { RunWriter } from "./runs.ts";
import { selectRank, writeNumber } from "./select.ts";

function select(numbers, rank, bytes) {
  const disk = new MemoryDisk();
  const writer = new RunWriter(disk, new Uint8Array(1024));
  for (const number of numbers) writeNumber(writer, number);
  return selectRank({ disk, memory: new Uint8Array(bytes).fill(0xa5) }, writer.finish(), rank);
}

test("the number of a rank is the one that a sort puts there", () => {
  const number = fc.oneof(fc.double({ noNaN: true }), fc.constantFrom(0, -0, 1, 1 + 2 ** -52));
  const numbers = fc.array(number, { minLength: 1, maxLength: 300, size: "max" });
  const property = fc.property(numbers, fc.nat(), fc.constantFrom(2200, 2 ** 20), (all, place, bytes) => {
    const rank = place % all.length;
    const value = Float64Array.from(all).sort()[rank] + 0;
    expect(select(all, rank, bytes)).toMatchObject({
      value,
      below: all.filter((other) => other < value).length,
      ties: all.filter((other) => other === value).length,
    });
  });
  fc.assert(property, { seed: 1 });
});

test("it takes two passes if the bucket fits in memory, and more if not", () => {
  const numbers = Array.from({ length: 100_000 }, (_, n) => n);
  expect(select(numbers, 500, 2 ** 20).passes).toBe(2);
  expect(
    select(
      numbers.map((n) => 1e12 + n),
      500,
      2 ** 20,
    ).passes,
  ).toBeGreaterThan(2);
  expect(() => select(numbers, 100_000, 2 ** 20)).toThrow("no number of rank");
});
