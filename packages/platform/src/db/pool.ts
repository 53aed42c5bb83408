// A small pool with short timeouts, so that a database in trouble costs a quick 503 and not a hang.
import { sql } from "drizzle-orm";
import { drizzle, type NodePgDatabase } from "drizzle-orm/node-postgres";
import { customType } from "drizzle-orm/pg-core";
import pg from "pg";
import { unavailable } from "../api/index.ts";
import { isOutage } from "./errors.ts";

/** The pool or one transaction. Drizzle's own `transaction` is hidden: use the function below. */
export type Queries = Omit<NodePgDatabase, "transaction">;
export type Db = Queries & { $client: pg.Pool };

export const bytea = customType<{ data: Buffer }>({ dataType: () => "bytea" });
export const transactionId = customType<{ data: string }>({ dataType: () => "xid8" });

const TASK_MS = 15 * 60_000;
/** For a task, whose statements may read or sort a whole table, and which no request is waiting for. */
export const PATIENT: pg.PoolConfig = {
  connectionTimeoutMillis: 30_000,
  statement_timeout: TASK_MS,
  query_timeout: TASK_MS,
  idle_in_transaction_session_timeout: TASK_MS,
};

export function openDb(url: string, overrides: pg.PoolConfig = {}): Db {
  const pool = new pg.Pool({
    connectionString: url,
    max: 10,
    connectionTimeoutMillis: 3000, // Includes the wait for a free connection, and so bounds that queue.
    statement_timeout: 5000,
    query_timeout: 6000, // For a server too stuck to enforce its own timeout.
    idle_in_transaction_session_timeout: 10_000, // A paused instance must not hold its locks for ever.
    // A batch's size is hidden from the planner, and a high guess would have it compile a short query for seconds.
    options: "-c jit=off",
    ...overrides,
  });
  // A broken connection fails the query that uses it. Without these listeners it would also end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  return drizzle(pool);
}

const committing = new WeakMap<Queries, (() => void)[]>();

/** Runs `step` once the statements so far have committed: when the transaction does, or now if there is none. */
export function afterCommit(queries: Queries, step: () => void): void {
  if (!committing.get(queries)?.push(step)) step();
}

/**
 * Commits all of `work` or none of it. Drizzle's version returns a connection to the pool even when its
 * rollback timed out, and the next borrower's writes would then land in a transaction that never commits.
 */
export async function transaction<T>(db: Db, work: (tx: Queries) => Promise<T>): Promise<T> {
  const client = await db.$client.connect().catch((error) => {
    throw unavailable("The database cannot be reached.", error);
  });
  const tx = drizzle(client);
  committing.set(tx, []);
  let clean = true;
  try {
    await tx.execute(sql`begin`);
    const result = await work(tx);
    await tx.execute(sql`commit`);
    for (const step of committing.get(tx) ?? []) step();
    return result;
  } catch (error) {
    clean =
      !isOutage(error) &&
      (await client.query("rollback").then(
        () => true,
        () => false,
      ));
    throw error;
  } finally {
    client.release(!clean);
  }
}

/** Locks names until the transaction ends. Everyone locks in the same order, so no two can deadlock. */
export async function lockAll(tx: Queries, names: string[]): Promise<void> {
  await tx.execute(sql`
    select pg_advisory_xact_lock(lock)
    from (select hashtextextended(unnest(${sql.param(names)}::text[]), 0) as lock order by 1) as locks`);
}
