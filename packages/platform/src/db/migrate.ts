// Brings a schema up to date, and the platform's own first. Any number of instances may try at once:
// one migrates while the others wait on its lock. Migrations only move forward, so a newer schema is refused.
import { fileURLToPath } from "node:url";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { drizzle } from "drizzle-orm/node-postgres";
import { migrate as apply } from "drizzle-orm/node-postgres/migrator";
import pg from "pg";
import { Fixable } from "../flow/index.ts";

const PLATFORM: Schema = { name: "platform", migrations: new URL("../../migrations", import.meta.url) };

export interface Schema {
  name: string;
  migrations?: URL;
}

export async function migrate(url: string, schema?: Schema): Promise<void> {
  // Its own connection: a migration may take longer than the pool allows a statement.
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 10_000 });
  await client
    .on("error", () => {})
    .connect()
    .catch((error) => {
      throw new Fixable(
        `Postgres did not accept a connection (${error.message || error.code}): check DATABASE_URL.`,
      );
    });
  try {
    await client.query("select pg_advisory_lock(hashtextextended('migrations', 0))");
    for (const { name, migrations } of [PLATFORM, ...(schema ? [schema] : [])]) {
      if (!migrations) continue;
      const record = { migrationsSchema: "migrations", migrationsTable: name };
      const config = { migrationsFolder: fileURLToPath(migrations), ...record };
      await apply(drizzle(client), config);
      const { rowCount: unknown } = await client.query(
        `select from migrations.${client.escapeIdentifier(name)} where created_at > $1`,
        [readMigrationFiles(config).at(-1)?.folderMillis ?? 0],
      );
      if (unknown)
        throw new Fixable(
          `A later Casebook has migrated the tables of ${name}: upgrade, as there is no way back.`,
        );
    }
  } finally {
    await client.end();
  }
}
