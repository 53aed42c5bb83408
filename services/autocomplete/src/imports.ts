// Phrases that an operator supplies. They need no votes and do not fade. An import arrives in parts, and the builder
// sees none of them until one UPDATE commits it, so it shows whole or not at all, however large it is.
import { Problem, toPage } from "@casebook/platform/api";
import { type Db, type Queries, transaction } from "@casebook/platform/db";
import { tidy } from "@casebook/text";
import { desc, eq, lt, sql } from "drizzle-orm";
import type { Counted, Import } from "./api.ts";
import type { Builder } from "./builder.ts";
import { foldPhrase, keyOf } from "./keys.ts";
import { control, imports, parts } from "./schema.ts";

const present = ({ id, name, locale, rows, createdAt }: typeof imports.$inferSelect): Import => ({
  id,
  name,
  locale,
  rows,
  createdAt: createdAt.toISOString(),
});

export class Imports {
  readonly #db: Db;
  readonly #builder: Pick<Builder, "request">;

  constructor(db: Db, builder: Pick<Builder, "request">) {
    this.#db = db;
    this.#builder = builder;
  }

  async begin(name: string, locale: string): Promise<Import> {
    const [row] = await this.#db.insert(imports).values({ name, locale }).returning();
    if (!row) throw new Error("The import was not stored");
    return present(row);
  }

  putPart(id: string, number: number, phrases: Counted[]): Promise<void> {
    return transaction(this.#db, async (tx) => {
      const { locale, rows } = await locked(tx, id, "share");
      if (rows !== null) throw new Problem(409, "This import has been committed.");
      const texts = phrases.map(({ text }) => tidy(text));
      const keys = texts.map((text, i) => keyOf(locale, foldPhrase(text, `phrases.${i}.text`)));
      await tx.execute(sql`
        insert into ${parts} (import_id, number, size, keys, texts, counts)
        values (${id}, ${number}, ${phrases.length}, ${sql.param(keys)}, ${sql.param(texts)},
                ${sql.param(phrases.map(({ count }) => count))})
        on conflict (import_id, number) do update
        set size = excluded.size, keys = excluded.keys, texts = excluded.texts, counts = excluded.counts`);
    });
  }

  /** Safe to repeat. This and `delete` return the version of the snapshot that will have the change. */
  commit(id: string, sent: number): Promise<number> {
    return transaction(this.#db, async (tx) => {
      await locked(tx, id, "update");
      const sizes = await tx.select({ size: parts.size }).from(parts).where(eq(parts.importId, id));
      if (sizes.length !== sent)
        throw new Problem(409, `This import has ${sizes.length} parts, not ${sent}.`);
      const rows = sizes.reduce((sum, { size }) => sum + size, 0);
      await tx.update(imports).set({ rows, expiresAt: null }).where(eq(imports.id, id));
      return this.#builder.request(tx);
    });
  }

  delete(id: string): Promise<number> {
    return transaction(this.#db, async (tx) => {
      const { rows } = await locked(tx, id, "update");
      await tx.delete(imports).where(eq(imports.id, id));
      return rows === null ? ((await tx.select().from(control))[0]?.wanted ?? 0) : this.#builder.request(tx);
    });
  }

  async list({ limit, cursor }: { limit: number; cursor?: string }) {
    const rows = await this.#db
      .select()
      .from(imports)
      .where(cursor ? lt(imports.position, Number(cursor)) : undefined)
      .orderBy(desc(imports.position))
      .limit(limit + 1);
    const { items, next } = toPage(rows, limit, (row) => String(row.position));
    return { items: items.map(present), next };
  }
}

async function locked(tx: Queries, id: string, strength: "share" | "update") {
  const [row] = await tx.select().from(imports).where(eq(imports.id, id)).for(strength);
  if (!row) throw new Problem(404, "There is no such import.");
  return row;
}
