import { expect, test } from "vitest";
import { Lfu } from "./labs/lfu.ts";
import { LocalTier } from "./local.ts";

function tier(limits) {
  const local = new LocalTier({ maxEntries: 1000, maxBytes: 1e9, bytesOf: () => 100, ...limits });
  return { has: (key) => local.get(key), touch: (key) => local.get(key) ?? local.offer(key, {}) };
}
const keys = (prefix, count) => Array.from({ length: count }, (_, i) => `${prefix}${i}`);

test.each([{ maxEntries: 1000 }, { maxEntries: 5000, maxBytes: 100_000 }])(
  "hot keys outlast a scan, under a limit of %o",
  (limits) => {
    const { has, touch } = tier(limits);
    for (let pass = 0; pass < 8; pass++) keys("hot", 1000).forEach(touch);
    keys("cold", 1500).forEach(touch);
    expect(keys("hot", 1000).filter(has).length).toBeGreaterThan(950);
    expect(keys("cold", 1500).filter(has).length).toBeLessThan(50);
  },
);

test("keys that become popular replace those that were", () => {
  const { has, touch } = tier();
  for (let pass = 0; pass < 100; pass++) keys("old", 1000).forEach(touch);
  for (let pass = 0; pass < 30; pass++) keys("new", 1000).forEach(touch);
  expect(keys("new", 1000).filter(has).length).toBeGreaterThan(950);
});

test("the lab's LFU evicts the least used key, and the oldest among equals", () => {
  const lfu = new Lfu(3);
  expect([..."aabcdacb"].map((key) => lfu.touch(key))).toEqual([
    false,
    true,
    false,
    false,
    false,
    true,
    true,
    false,
  ]);
});

test("with no doorman, a new key displaces one that was far more popular", () => {
  const local = new LocalTier({ maxEntries: 1, maxBytes: 100, bytesOf: () => 1, admitAll: true });
  local.offer("old", {});
  for (let read = 0; read < 5; read++) local.get("old");
  local.offer("new", {});
  expect([local.get("old"), local.get("new")]).toEqual([undefined, {}]);
});
