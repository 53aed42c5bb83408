import { defineConfig } from "vitest/config";

// One stack serves every file, and some tests kill a part of it, so they run one at a time.
export default defineConfig({
  test: {
    include: ["*.test.ts"],
    globalSetup: "./stack.ts",
    fileParallelism: false,
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
