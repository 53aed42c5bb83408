import slotByRedisClient from "cluster-key-slot";
import fc from "fast-check";
import { expect, test } from "vitest";
import { assignSlots, SLOTS, slotOf } from "./index.ts";

test("slots are those of the Redis Cluster specification", () => {
  expect(slotOf("123456789")).toBe(0x31c3);
  expect(slotOf("{user1000}.following")).toBe(slotOf("user1000"));
  expect(slotOf("foo{{bar}}zap")).toBe(slotOf("{bar"));
  expect(slotOf("foo{bar}{zap}")).toBe(slotOf("bar"));
  expect(slotOf("foo{}{bar}")).not.toBe(slotOf("bar"));
});

test("slots agree with those of ioredis, in any script", () => {
  const text = fc.string({ unit: "grapheme" }).filter((text) => !/[{}]/.test(text));
  const key = fc.oneof(
    text,
    fc.tuple(text, text).map(([name, tag]) => `${name}{t${tag}}`),
  );
  fc.assert(
    fc.property(key, (key) => slotOf(key) === slotByRedisClient(key)),
    { seed: 1, numRuns: 500 },
  );
});

test("shares stay even, and slots move only to nodes that join or from nodes that leave", () => {
  const three = assignSlots(["a", "b", "c"]);
  const five = assignSlots(["e", "d", "c", "b", "a"], three);
  const four = assignSlots(["a", "c", "d", "e"], five);
  const shares = (table) => [...new Set(table)].map((node) => table.filter((owner) => owner === node).length);
  expect(shares(five).sort()).toEqual([3276, 3277, 3277, 3277, 3277]);
  expect(shares(four)).toEqual(Array(4).fill(SLOTS / 4));
  expect(new Set(five.filter((node, slot) => node !== three[slot]))).toEqual(new Set("de"));
  expect(new Set(five.filter((node, slot) => node !== four[slot]))).toEqual(new Set("b"));
});
