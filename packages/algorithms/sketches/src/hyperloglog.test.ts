import { hash32 } from "@casebook/hashing";
import { expect, test } from "vitest";
import { HyperLogLog } from "./hyperloglog.ts";

function sketchOf(count, sketch = new HyperLogLog()) {
  for (let i = 0; i < count; i++) sketch.add(HyperLogLog.mark(hash32(`visitor ${i}`)));
  return sketch;
}

test.each([0, 1, 2, 10])("%d things are counted exactly", (count) => {
  expect(sketchOf(count).estimate()).toBe(count);
});

test.each([128, 140, 1000, 10_000, 100_000, 2_000_000])(
  "%d things are counted within three standard errors",
  (count) => {
    expect(Math.abs(sketchOf(count).estimate() / count - 1)).toBeLessThan(0.049);
  },
);

test.each([0, 5, 5000])("a sketch of %d survives storage, and seeing the same things again", (count) => {
  const bytes = sketchOf(count).toBytes();
  expect(sketchOf(count, HyperLogLog.fromBytes(bytes)).toBytes()).toEqual(bytes);
  expect(bytes.length).toBe(count > 128 ? 4097 : 1 + 3 * count);
});

test("damaged bytes are refused", () => {
  expect(() => HyperLogLog.fromBytes(sketchOf(5000).toBytes().subarray(0, 100))).toThrow("not a HyperLogLog");
});

test.each([20, 5000])("two sketches of %d things each merge into the sketch of them all", (count) => {
  const [left, right, both] = [new HyperLogLog(), new HyperLogLog(), new HyperLogLog()];
  for (let n = 0; n < 2 * count; n++) {
    const mark = HyperLogLog.mark(hash32(String(n)));
    for (const sketch of [n < count ? left : right, both]) sketch.add(mark);
  }
  left.merge(right);
  expect(left.estimate()).toBe(both.estimate());
});
