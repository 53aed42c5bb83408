// An audit is worth only as much as what it can catch.
import { migrate } from "@casebook/platform/db";
import { sandbox } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { search } from "../src/index.ts";
import { audit, lose } from "./audit.ts";

const { db, env } = await sandbox();
await migrate(env.DATABASE_URL, search);

const prepared = { run: [{ origins: [], mark: "mark", operatorToken: "" }] };
const ledgerOf = (outcome) => [
  { type: "merge" },
  { type: "crawl", outcome: "acknowledged", section: 10 },
  { type: "crawl", outcome, section: 11 },
];
const running = (statement) => () => db.execute(sql.raw(statement));
const EXTRA = "Pages stored twice or never asked for";

test.each([
  ["all is well", ledgerOf("acknowledged"), undefined, []],
  [
    "an unknown outcome came to nothing",
    ledgerOf("unknown"),
    running("delete from search.documents where id > 220"),
    [],
  ],
  ["a page was lost", ledgerOf("acknowledged"), () => lose(db, [], prepared), ["Pages lost"]],
  [
    "a page was not indexed",
    ledgerOf("acknowledged"),
    running("update search.segments set through = 239"),
    ["Pages lost"],
  ],
  ["a refused crawl ran", ledgerOf("refused"), undefined, [EXTRA]],
  [
    "a merge was dropped",
    ledgerOf("unknown"),
    running("update search.segments set condemned = true"),
    ["Segments never merged, or that do not meet"],
  ],
  [
    "nothing happened",
    [],
    running("delete from search.documents where id > 200"),
    ["Crawls started while people searched", "Merges asked for while people searched"],
  ],
])("when %s", async (_, ledger, harm, findings) => {
  await db.execute(sql`
    truncate search.pages, search.documents, search.segments restart identity;
    insert into search.pages select '/' || page, '', 0, '' from generate_series(0, 239) as page;
    insert into search.documents (url, title, text, pack, start, bytes, content_type)
      select '/' || page, '', 'mark', '', 0, 0, '' from generate_series(0, 239) as page;
    insert into search.segments values (0, 240, '', 0, '', 240)`);
  await harm?.();
  const { claims } = await audit(db, "1", ledger, prepared);
  expect(claims.filter((claim) => !claim.holds).map((claim) => claim.text)).toEqual(findings);
});
