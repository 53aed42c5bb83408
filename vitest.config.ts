import { defineConfig } from "vitest/config";

const setupFiles = "packages/platform/src/testing/ports.ts";

const withServers = {
  setupFiles,
  globalSetup: "packages/platform/src/testing/servers.ts",
  testTimeout: 60_000,
  hookTimeout: 60_000,
};

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: "pure",
          include: ["packages/algorithms/**/*.test.ts", "test/rules/*.test.ts"],
          testTimeout: 30_000,
        },
      },
      {
        test: {
          name: "services",
          include: ["{packages/platform,services,infra}/**/*.test.ts"],
          ...withServers,
        },
      },
      // These start whole stacks of their own, so they run last.
      {
        test: {
          name: "e2e",
          include: ["test/e2e/*.test.ts"],
          testTimeout: 300_000,
          hookTimeout: 300_000,
          globalSetup: "test/e2e/programs.ts",
          setupFiles,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
