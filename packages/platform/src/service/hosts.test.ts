// What instances on several hosts need of each other.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { z } from "zod";
import { scratchDirectory } from "../servers/index.ts";
import { afterTest, sandbox } from "../testing/index.ts";
import { Instances } from "./instances.ts";

const service = { name: "example", config: z.object({}), start: async () => ({ routes: [] }) };

test("instances that start together on an empty database migrate it once", async () => {
  const { db, start } = await sandbox(afterTest);
  await db.$client.query("drop schema platform, migrations cascade");
  const folder = scratchDirectory(afterTest);
  mkdirSync(join(folder, "meta"));
  const entries = [{ idx: 0, when: 1, tag: "0000_slow", breakpoints: true }];
  writeFileSync(join(folder, "meta", "_journal.json"), JSON.stringify({ entries }));
  // It would not fail if it ran twice, and takes long enough for every instance to try.
  await db.$client.query("create table runs ()");
  writeFileSync(join(folder, "0000_slow.sql"), "insert into runs select from pg_sleep(0.2)");

  await Promise.all(
    Array.from({ length: 6 }, () => start({ ...service, migrations: pathToFileURL(folder) })),
  );
  expect((await db.$client.query("select from runs")).rowCount).toBe(1);
});

test("an instance is listed at the address that it advertises", async () => {
  const { db, start } = await sandbox(afterTest);
  await start(service, { CASEBOOK_ADVERTISE_HOST: "one.example", CASEBOOK_ADVERTISE_PORT: "8001" });
  await start(service, { CASEBOOK_ADVERTISE_HOST: "2001:db8::2", CASEBOOK_ADVERTISE_PORT: "8002" });
  const instances = new Instances(db);
  await instances.refresh();
  expect(instances.alive.map(({ url }) => url)).toEqual([
    "http://[2001:db8::2]:8002",
    "http://one.example:8001",
  ]);
  await expect(start(service, { CASEBOOK_ADVERTISE_HOST: "one.example:8001" })).rejects.toThrow(
    "with no port",
  );
});
