import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { sandbox } from "../testing/index.ts";
import { isRefusal, prepared, transaction } from "./index.ts";

const { db } = await sandbox();
const share = prepared(sql`select ${12}::int / ${sql.placeholder("among")} as share`);

test("a statement is prepared once on a connection, and fails as any other does", async () => {
  await transaction(db, async (tx) => {
    expect([await share(tx, { among: 2 }), await share(tx, { among: 3 })]).toEqual([
      [{ share: 6 }],
      [{ share: 4 }],
    ]);
    expect((await tx.execute(sql`select from pg_prepared_statements`)).rowCount).toBe(1);
  });
  expect(await share(db, { among: 0 }).catch(isRefusal)).toBe(true);
});
