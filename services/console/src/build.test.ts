import { mkdirSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { scratchDirectory } from "@casebook/platform/servers";
import { afterTest } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { hashOfSources } from "./build.ts";

test.each([
  ["services/console/web/try/page.tsx", true],
  ["services/chat/src/client.ts", true],
  ["packages/algorithms/hashing/src/ring.ts", true],
  ["package-lock.json", true],
  ["services/chat/src/writer.ts", false],
])("an edit to %s makes the pages out of date: %s", async (path, matters) => {
  const root = pathToFileURL(`${scratchDirectory(afterTest)}/`);
  const file = new URL(path, root);
  mkdirSync(new URL(".", file), { recursive: true });
  writeFileSync(file, "before");
  const before = await hashOfSources(root);
  writeFileSync(file, "after");
  expect((await hashOfSources(root)) !== before).toBe(matters);
});
