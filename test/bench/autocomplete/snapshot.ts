// Building a snapshot as the service does, from rows in Postgres to a synced blob, and loading it again.
import assert from "node:assert/strict";
import { join } from "node:path";
import { autocomplete } from "@casebook/autocomplete";
import { importDirectly, keptSnapshots, loadSnapshot, madeUp } from "@casebook/autocomplete/labs";
import { Blobs } from "@casebook/platform/blobs";
import { atMost, type Experiment, scratchDatabase } from "@casebook/platform/lab";
import { runTask } from "@casebook/platform/tasks";
import { bundled } from "../processes.ts";

export const snapshot: Experiment = async (setup) => {
  const size = setup.quick ? 1000 : 1_000_000;
  const { db } = await scratchDatabase(setup, autocomplete);
  const ids = new Map<number, string>();
  for (const phrases of [size, 10 * size]) ids.set(phrases, await importDirectly(db, madeUp(phrases)));
  await db.$client.query("vacuum analyze");
  await db.$client.query("checkpoint");

  const task = new URL("snapshot.task.mjs", await bundled(setup));
  const blobs = await Blobs.open(join(setup.scratch.directory, "blobs"));
  const order = { databaseUrl: await setup.scratch.url("postgres"), blobs: blobs.location };
  let version = 0;

  const arm = (phrases: number) => async () => {
    // The other import becomes a draft again, which the builder passes over.
    await db.$client.query("update autocomplete.imports set rows = case when id = $1 then $2::int end", [
      ids.get(phrases),
      phrases,
    ]);
    const began = performance.now();
    await runTask(task, { ...order, version: ++version, recipe: { minUsers: 5, shards: 4 } });
    const built = performance.now();
    const [stored] = await keptSnapshots(db);
    assert.ok(stored);
    const shards = await loadSnapshot(blobs, stored);
    const loaded = performance.now();

    const [mostPopular] = madeUp(1);
    assert.deepEqual([shards.size, shards.top("en:")[0]?.text], [phrases, mostPopular?.text]);
    return { MB: stored.bytes / 1e6, "build s": (built - began) / 1000, "load s": (loaded - built) / 1000 };
  };

  const [usual = "", tenfold = ""] = [...ids.keys()].map(
    (phrases) => `${phrases.toLocaleString("en-US")} phrases`,
  );
  return {
    method:
      "A build is the builder's whole process, with Postgres sorting on the same cores. A load reads the blob, which is in the page cache, and verifies its checksum.",
    arms: { [usual]: arm(size), [tenfold]: arm(10 * size) },
    claims(median) {
      const growth = ["MB", "build s", "load s"].map(
        (metric) => median(tenfold, metric) / median(usual, metric),
      );
      return [
        atMost("count", "Megabytes", median(usual, "MB"), 100),
        atMost("timing", "Seconds to build", median(usual, "build s"), 10),
        atMost("timing", "Seconds to load", median(usual, "load s"), 0.3),
        atMost(
          "timing",
          "The most that any of these grows for ten times the phrases",
          Math.max(...growth),
          12,
        ),
      ];
    },
  };
};
