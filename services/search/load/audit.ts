// After a load: is every page of every crawl that was taken on stored, once, and within a segment? A crawl whose answer
// was lost may have run or not, and a refused one must not have.
import type { Queries } from "@casebook/platform/db";
import { until } from "@casebook/platform/flow";
import { atLeast, atMost, type Load, type Prepared } from "@casebook/platform/lab";
import { and, isNull, lte, sql } from "drizzle-orm";
import { crawls, documents, pages } from "../src/schema.ts";
import { indexedThrough, listSegments } from "../src/segments.ts";
import { entry, FIRST_SECTIONS, PATH, run, SECTION } from "./ledger.ts";

const isOfRun = (prepared: Prepared) =>
  sql`starts_with(${documents.text}, ${run.parse(prepared.run?.[0]).mark})`;

/** The barrier does not wait for crawls. One that never ends shows as lost pages. */
async function untilSettled(db: Queries): Promise<void> {
  const isUnfinished = sql`urls[1] like ${`%${PATH}%`} and (through is null or through > ${indexedThrough})`;
  await until("the load's crawls", async () => (await db.$count(crawls, isUnfinished)) === 0).catch(() => {});
}

export const audit: Load["audit"] = async (db, _userId, ledger, prepared) => {
  const asked = { acknowledged: 0, refused: 0, unknown: 0 };
  const surely = new Set(Array.from({ length: FIRST_SECTIONS }, (_, section) => section));
  const maybe = new Set(surely);
  let merges = 0;
  for await (const line of ledger) {
    const noted = entry.parse(line);
    if (noted.type === "merge") {
      merges++;
      continue;
    }
    asked[noted.outcome]++;
    if (noted.outcome === "acknowledged") surely.add(noted.section);
    if (noted.outcome !== "refused") maybe.add(noted.section);
  }

  await untilSettled(db);
  const rows = await db
    .select({ url: documents.url })
    .from(documents)
    .innerJoin(pages, sql`${pages.url} = ${documents.url}`)
    .where(and(isOfRun(prepared), isNull(documents.droppedAfter), lte(documents.id, indexedThrough)));
  const stored = new Set(rows.map(({ url }) => Number(url.slice(url.lastIndexOf("/") + 1))));
  const within = (sections: Set<number>) =>
    [...stored].filter((page) => sections.has(Math.floor(page / SECTION))).length;
  const segments = await listSegments(db);
  const gaps = segments.filter(({ after }, i) => after !== (segments[i - 1]?.through ?? 0)).length;

  return {
    summary: `Crawls: ${asked.acknowledged} acknowledged, ${asked.refused} refused, ${asked.unknown} unknown. Stored: ${rows.length} pages. Segments: ${segments.length}.`,
    claims: [
      atLeast("count", "Crawls started while people searched", asked.acknowledged, 1),
      atMost("count", "Pages lost", surely.size * SECTION - within(surely), 0),
      atMost("count", "Pages stored twice or never asked for", rows.length - within(maybe), 0),
      atLeast("count", "Merges asked for while people searched", merges, 1),
      atMost(
        "count",
        "Segments never merged, or that do not meet",
        gaps + segments.filter(({ condemned }) => condemned).length,
        0,
      ),
    ],
  };
};

export const lose: Load["lose"] = (tx, _ledger, prepared) =>
  tx.delete(documents).where(sql`id = (select min(id) from ${documents} where ${isOfRun(prepared)})`);
