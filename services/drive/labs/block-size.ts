// An edit costs about one block, so small blocks save bytes. But each is a row, and an entry in every version's list.
import { atLeast, type Experiment, quantile, seededRandom } from "@casebook/platform/lab";
import { sql } from "drizzle-orm";
import { blocks, versions } from "../src/schema.ts";
import { noise, spliced } from "./noise.ts";
import { labDrive } from "./rig.ts";

export const blockSize: Experiment = async (setup) => {
  const [megabytes, inserts, sizes] = setup.quick ? [4, 3, [4, 48, 256]] : [32, 9, [4, 16, 48, 256, 1024]];
  const original = noise(megabytes * 1e6, 1);
  const { db, newFile } = await labDrive(setup);

  const arm = (kilobytes: number) => async () => {
    const file = await newFile({ method: "content", blockBytes: 1024 * kilobytes });
    const began = performance.now();
    const first = await file.save(original);
    const seconds = (performance.now() - began) / 1000;
    const { rows } = await db.execute<{ count: number; bytes: number }>(sql`
      select count(*)::int, (sum(pg_column_size(block)) +
        (select sum(octet_length(blocks)) from ${versions} where namespace_id = ${file.id}))::int as bytes
      from ${blocks} as block where namespace_id = ${file.id}`);

    const random = seededRandom(2);
    const edits: number[] = [];
    let content = original;
    while (edits.length < inserts) {
      content = spliced(content, Math.floor(random() * content.length), 0, noise(100, edits.length));
      edits.push(await file.save(content));
    }
    await file.check(content);
    return {
      "KB an insert": quantile(edits, 0.5) / 1000,
      blocks: rows[0]?.count ?? 0,
      "KB in Postgres": (rows[0]?.bytes ?? 0) / 1000,
      "first sync, KB over the file": (first - original.length) / 1000,
      "first sync s": seconds,
    };
  };

  return {
    method: `A random file of ${megabytes} MB is synced, and then ${inserts} times with 100 more bytes somewhere; the median counts. Bytes on the wire are those of both ways. Those in Postgres are the first version's list and its blocks' rows, without indexes.`,
    arms: Object.fromEntries(sizes.map((kilobytes) => [`${kilobytes} KiB`, arm(kilobytes)])),
    claims: (median) => [
      atLeast(
        "count",
        "An insert's bytes at 256 KiB, over those at 48",
        median("256 KiB", "KB an insert") / median("48 KiB", "KB an insert"),
        2,
      ),
      atLeast(
        "count",
        "Metadata at 4 KiB, over that at 48",
        median("4 KiB", "KB in Postgres") / median("48 KiB", "KB in Postgres"),
        8,
      ),
    ],
  };
};
