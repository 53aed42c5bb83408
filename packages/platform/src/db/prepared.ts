// A statement on a hot path, which is built once here and parsed and planned once on each connection. Drizzle
// prepares only what its query builder can say.
import type { SQL } from "drizzle-orm";
import { PgDialect } from "drizzle-orm/pg-core";
import type { Queries } from "./pool.ts";

let statements = 0;

/** Mark its values with `sql.placeholder(name)`. Its plan is made without them, so it should suit any. */
export function prepared<Row = never>(statement: SQL, { keepPlan = true } = {}) {
  const query = new PgDialect().sqlToQuery(statement);
  const name = keepPlan ? `prepared_${++statements}` : undefined;
  type Results = { execute: { rows: Row[] }; all: unknown; values: unknown };
  return async (db: Queries, values: Record<string, unknown>): Promise<Row[]> =>
    (await db._.session.prepareQuery<Results>(query, undefined, name, false).execute(values)).rows;
}
