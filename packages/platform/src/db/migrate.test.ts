import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { sandbox } from "../testing/index.ts";
import { migrate } from "./migrate.ts";

const { db, env } = await sandbox();

test("a database that a later release has migrated is refused", async () => {
  await migrate(env.DATABASE_URL);
  await db.execute(sql`
    insert into migrations.platform (hash, created_at) select 'later', max(created_at) + 1 from migrations.platform`);
  await expect(migrate(env.DATABASE_URL)).rejects.toThrow(
    "A later Casebook has migrated the tables of platform",
  );
});
