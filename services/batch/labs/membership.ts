// Four ways to answer "is it there?". A set is exact and large. A bitmap is exact and small, but only for dense numbers.
// A Bloom filter takes any key in ten bits, is sometimes wrong, and can forget only if it counts.
import assert from "node:assert/strict";
import { Bitmap } from "@casebook/external";
import { avalanche } from "@casebook/hashing";
import { collect } from "@casebook/platform/flow";
import { atLeast, atMost, type Experiment } from "@casebook/platform/lab";
import { BloomFilter, CountingBloom } from "@casebook/sketches";

const RATE = 0.01;
/** Keys are the multiples of this, and the numbers just after them are the strangers. */
const SPACING = 4;
const TRIALS = 100_000;

interface Members {
  add(key: number): unknown;
  has(key: number): boolean;
  delete?(key: number): unknown;
}

function heapBytes(): number {
  collect("all");
  return process.memoryUsage().heapUsed;
}

function measure(count: number, members: Members, bytes?: number) {
  const before = heapBytes();
  for (let key = 0; key < count * SPACING; key += SPACING) members.add(key);
  const held = bytes ?? heapBytes() - before;
  const sample = Array.from({ length: TRIALS }, (_, i) => Math.floor((i * count) / TRIALS) * SPACING);
  const percentOf = (keys: number[]) => (100 * keys.filter((key) => members.has(key)).length) / keys.length;
  assert.equal(percentOf(sample), 100, "A key was denied");
  const wrong = percentOf(sample.map((key) => key + 1));
  const [kept, deleted] = [sample.slice(0, TRIALS / 2), sample.slice(TRIALS / 2)];
  for (const key of deleted) members.delete?.(key);
  assert.equal(percentOf(kept), 100, "A key was denied after others were deleted");
  return {
    MB: held / 1e6,
    "bits a key": (8 * held) / count,
    "% of strangers let in": wrong,
    "% still there once deleted": percentOf(deleted),
  };
}

export const membership: Experiment = async ({ quick }) => {
  const [count, many] = quick ? [TRIALS, 2 * TRIALS] : [5e6, 100e6];
  const large = `Bloom filter, ${many.toLocaleString("en-US")} keys`;

  const bloom = (keys: number) => async () => {
    const filter = new BloomFilter(keys, RATE);
    const members: Members = {
      add: (key) => filter.addHashes(avalanche(key), avalanche(~key)),
      has: (key) => filter.mightContainHashes(avalanche(key), avalanche(~key)),
    };
    return measure(keys, members, filter.bytes);
  };

  async function counting() {
    const filter = new CountingBloom(count, RATE);
    const members: Members = {
      add: (key) => filter.add(String(key)),
      has: (key) => filter.mightContain(String(key)),
      delete: (key) => filter.delete(String(key)),
    };
    return measure(count, members, filter.bytes);
  }

  const bitmapBytes = (count * SPACING) / 8;
  return {
    method: `${count.toLocaleString("en-US")} integers, one in ${SPACING} of their range, with the filters sized for ${100 * RATE}%. ${TRIALS.toLocaleString("en-US")} members and as many strangers are looked up, and half of those members deleted where that can be done. An arm fails if it ever denies a member.`,
    arms: {
      set: async () => measure(count, new Set()),
      bitmap: async () => measure(count, new Bitmap(new Uint8Array(bitmapBytes)), bitmapBytes),
      "Bloom filter": bloom(count),
      "counting Bloom filter": counting,
      [large]: bloom(many),
    },
    claims: (median) => [
      atMost("count", "MB of a Bloom filter for each 100M keys", (median(large, "MB") * 100e6) / many, 120),
      atMost("count", "% of strangers that it lets in", median(large, "% of strangers let in"), 1.1),
      atLeast(
        "count",
        "A set's bytes over the filter's",
        median("set", "MB") / median("Bloom filter", "MB"),
        10,
      ),
      atMost(
        "count",
        "% of deleted keys that a counting filter still has",
        median("counting Bloom filter", "% still there once deleted"),
        1.1,
      ),
    ],
  };
};
