import { mkdirSync } from "node:fs";
import { scratchDirectory } from "@casebook/platform/servers";
import { afterTest } from "@casebook/platform/testing";
import { expect, test, vi } from "vitest";
import { Home } from "../home.ts";
import { BackingServers } from "./backing.ts";

test("a change of log or bucket on an outside database drains and moves what is its own, and no private one's", async () => {
  const home = new Home({ CASEBOOK_HOME: scratchDirectory(afterTest) });
  home.create();
  home.remember({ events: "redis" });
  for (const name of ["DATABASE_URL", "KAFKA_BROKERS", "S3_BUCKET"]) vi.stubEnv(name, "outside");
  afterTest(() => vi.unstubAllEnvs());
  const backing = new BackingServers(home, false, {});
  const choices = async () => [await backing.chooseEventLog(), backing.chooseBlobStore()];

  expect(await choices()).toEqual([
    { use: "outside", drain: "redis" },
    { use: "outside", empty: "directory" },
  ]);
  mkdirSync(home.path("postgres"));
  expect(await choices()).toEqual([{ use: "outside" }, { use: "outside" }]);
});
