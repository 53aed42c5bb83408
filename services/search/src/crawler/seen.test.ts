import { expect, test } from "vitest";
import { boundedMemory, unseen } from "./seen.ts";

test("a filter so full that it says maybe to everything loses no URL", async () => {
  const memory = boundedMemory(1, 10);
  const stored = Array.from({ length: 500 }, (_, i) => `old ${i}`);
  for (const url of stored) memory.add(url);
  expect(memory.has("new")).toBeUndefined();
  const lookUp = async (urls) => urls.filter((url) => stored.includes(url));
  expect([...(await unseen(["old 1", "new", "old 499", "new"], memory, lookUp))]).toEqual(["new"]);
});

test("neither a new URL nor a recent one is looked up", async () => {
  const memory = boundedMemory(1000);
  memory.add("recent");
  expect([...(await unseen(["recent", "new"], memory, () => expect.unreachable()))]).toEqual(["new"]);
});
