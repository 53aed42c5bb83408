// A user's API keys. Every service checks them by itself, so what they are is in `platform/identity`.
import { toPage } from "@casebook/platform/api";
import type { Db, IdLease } from "@casebook/platform/db";
import { type ApiKey, deleteKey, issueKey, keysOf } from "@casebook/platform/identity";

const present = ({ id, name, rules, createdAt }: ApiKey) => ({
  id: String(id),
  name,
  rules,
  createdAt: createdAt.toISOString(),
});

export class Keys {
  readonly #db: Db;
  readonly #ids: IdLease;

  constructor(db: Db, ids: IdLease) {
    this.#db = db;
    this.#ids = ids;
  }

  async create(userId: string, fields: Pick<ApiKey, "name" | "rules">) {
    const { key, row } = await issueKey(this.#db, {
      ...fields,
      id: await this.#ids.next(),
      userId: BigInt(userId),
    });
    return { ...present(row), key };
  }

  async list(userId: string, { limit, cursor }: { limit: number; cursor?: string }) {
    const older = (await keysOf(this.#db, BigInt(userId))).filter(({ id }) => !cursor || id < BigInt(cursor));
    return toPage(older.map(present), limit, (key) => key.id);
  }

  delete(userId: string, id: string): Promise<void> {
    return deleteKey(this.#db, BigInt(userId), BigInt(id));
  }
}
