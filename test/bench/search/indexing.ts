// Building one segment as the service does, from rows in Postgres to a synced blob, in a process that reports its own peak.
import assert from "node:assert/strict";
import { join } from "node:path";
import { Blobs } from "@casebook/platform/blobs";
import { atMost, type Experiment, scratchDatabase } from "@casebook/platform/lab";
import { runTask } from "@casebook/platform/tasks";
import { Index, parseQuery } from "@casebook/postings";
import { search } from "@casebook/search";
import { analyze, listSegments, loadSegment, markOf, storeDirectly } from "@casebook/search/labs";
import { bundled } from "../processes.ts";

export const indexing: Experiment = async (setup) => {
  const size = setup.quick ? 3000 : 1_000_000;
  const { db } = await scratchDatabase(setup, search);
  await storeDirectly(db, size);
  await db.$client.query("vacuum analyze");
  await db.$client.query("checkpoint");

  const task = new URL("segment.task.mjs", await bundled(setup));
  const blobs = await Blobs.open(join(setup.scratch.directory, "blobs"));
  const order = { databaseUrl: await setup.scratch.url("postgres"), blobs: blobs.location };

  const arm = (through: number) => async () => {
    await db.$client.query("delete from search.segments");
    const began = performance.now();
    const { peakMb } = Object(await runTask(task, { ...order, plan: { after: 0, through, replaces: [] } }));
    const built = performance.now();
    const [stored] = await listSegments(db);
    assert.ok(stored);
    const segment = await loadSegment(blobs, stored);
    const loaded = performance.now();

    const [last] = new Index([segment]).top(parseQuery(markOf(through), analyze), 1);
    assert.deepEqual([segment.size, last?.id], [through, through]);
    return {
      "peak MB": peakMb,
      "segment MB": stored.bytes / 1e6,
      "build s": (built - began) / 1000,
      "load s": (loaded - built) / 1000,
    };
  };

  const [tenth = "", whole = ""] = [size / 10, size].map(
    (count) => `${count.toLocaleString("en-US")} documents`,
  );
  return {
    method:
      "Made-up documents of about 100 words, each with one word that no other has. The peak is the most resident memory of the builder's whole process. A load reads the blob, which is in the page cache, and verifies its checksum.",
    arms: { [tenth]: arm(size / 10), [whole]: arm(size) },
    claims: (median) => [
      atMost("count", "Peak megabytes", median(whole, "peak MB"), 400),
      atMost(
        "timing",
        "Times as long for ten times the documents",
        median(whole, "build s") / median(tenth, "build s"),
        12,
      ),
    ],
  };
};
