// A namespace is a tree of files with one owner, one journal and its own blocks. Every request opens one here,
// and to anyone who is neither its owner nor a member it does not exist.
import { createSecretKey, type KeyObject, randomBytes } from "node:crypto";
import { show } from "@casebook/estimate";
import { Problem, toPage } from "@casebook/platform/api";
import { type Db, lockAll, prepared, type Queries, transaction } from "@casebook/platform/db";
import type { Users } from "@casebook/platform/identity";
import { type SQL, sql } from "drizzle-orm";
import type { Chunking, Namespace, Role } from "./api.ts";
import { append } from "./journal.ts";
import { members, namespaces, quotas } from "./schema.ts";

const MAX_OWNED = 100;
/** History, and blocks that were sent and never committed, may take this many times the quota to store. */
const STORED_PER_QUOTA = 3;
const RANKS: Role[] = ["reader", "writer", "owner"];

type Row = Omit<Namespace, "owner"> & {
  ownerId: string;
  key: Buffer;
  usedBytes: number;
  storedBytes: number;
};

/** As one user finds it. The amounts are its owner's, over all their namespaces. */
export type Opened = Omit<Row, "key"> & { key: KeyObject; userId: string };

const visibleTo = (userId: unknown, defaultQuota: unknown, filter: SQL) => sql`
  select id::text, name, owner_id::text as "ownerId", chunking, key, coalesce(role, 'owner') as role, totals.*,
         coalesce((select bytes from ${quotas} where user_id = owner_id), ${defaultQuota})::float8 as "quotaBytes"
  from ${namespaces} as namespace
  left join ${members} on namespace_id = id and user_id = ${userId},
  lateral (
    select sum(used_bytes)::float8 as "usedBytes", sum(stored_bytes)::float8 as "storedBytes"
    from ${namespaces} where owner_id = namespace.owner_id) as totals
  where (owner_id = ${userId} or role is not null) and ${filter}`;

const findOne = prepared<Row>(
  visibleTo(sql.placeholder("userId"), sql.placeholder("quota"), sql`id = ${sql.placeholder("id")}`),
);

/** Whatever changes an owner's namespaces, their versions or their members takes this lock first. */
export const lockOwners = (tx: Queries, ownerIds: string[]) =>
  lockAll(
    tx,
    ownerIds.map((id) => `drive owner ${id}`),
  );

/** An UPDATE that counts more bytes as stored, and has the namespace tidied soon. `also` are more assignments. */
export const wasWritten = (id: string, bytes: number, also = sql``) => sql`
  update ${namespaces}
  set ${also} stored_bytes = stored_bytes + ${bytes}, tidy_at = least(tidy_at, now() + interval '1 hour')
  where id = ${id}`;

/** A change that frees space, or needs none, is always allowed. */
export function checkQuota({ role, usedBytes, quotaBytes }: Opened, growth: number): void {
  if (growth <= 0 || usedBytes + growth <= quotaBytes) return;
  if (role !== "owner") throw new Problem(507, "The owner's quota is full.");
  const [used, quota, more] = [usedBytes, quotaBytes, growth].map((bytes) => show(bytes, "bytes"));
  throw new Problem(507, `The quota is full: ${used} of ${quota} is used, and this needs ${more} more.`);
}

export function checkStorage({ storedBytes, quotaBytes }: Opened): void {
  if (storedBytes <= STORED_PER_QUOTA * quotaBytes) return;
  throw new Problem(
    507,
    `The quota is full: with old versions and unfinished uploads, the files take over ${STORED_PER_QUOTA} times its ${show(quotaBytes, "bytes")}.`,
  );
}

export class Namespaces {
  readonly #db: Db;
  readonly #users: Users;
  readonly #defaults: { chunking: Chunking; quotaBytes: number };

  constructor(db: Db, users: Users, defaults: { chunking: Chunking; quotaBytes: number }) {
    this.#db = db;
    this.#users = users;
    this.#defaults = defaults;
  }

  async open(userId: string, id: string, needed: Role, db: Queries = this.#db): Promise<Opened> {
    const [row] = await findOne(db, { userId, id, quota: this.#defaults.quotaBytes });
    if (!row) throw new Problem(404, "There is no such namespace.");
    if (RANKS.indexOf(row.role) < RANKS.indexOf(needed))
      throw new Problem(
        403,
        `Only ${needed === "owner" ? "its owner" : "a writer"} may do this to a namespace.`,
      );
    return { ...row, key: createSecretKey(row.key), userId };
  }

  /** Finds the owner's namespace of this name, or makes it. */
  create(ownerId: string, name: string, chunking = this.#defaults.chunking) {
    return transaction(this.#db, async (tx) => {
      await lockOwners(tx, [ownerId]);
      const { rows: owned } = await tx.execute<{ id: string; name: string }>(
        sql`select id::text, name from ${namespaces} where owner_id = ${ownerId}`,
      );
      const known = owned.find((other) => other.name === name);
      if (known) return { id: known.id, isNew: false };
      if (owned.length >= MAX_OWNED)
        throw new Problem(409, `A user can own at most ${MAX_OWNED} namespaces.`);

      const id = randomBytes(8).readBigUInt64BE() >> 1n;
      await tx
        .insert(namespaces)
        .values({ id, ownerId: BigInt(ownerId), name, chunking, key: randomBytes(32) });
      await append(tx, String(id), 0);
      return { id: String(id), isNew: true };
    });
  }

  async describe(userId: string, id: string): Promise<Namespace> {
    return this.#present(await this.open(userId, id, "reader"));
  }

  async list(userId: string, { limit, cursor = "-1" }: { limit: number; cursor?: string }) {
    const { rows } = await this.#db.execute<Row>(sql`
      ${visibleTo(
        userId,
        this.#defaults.quotaBytes,
        sql`id = any(array(
          select id from ${namespaces} where owner_id = ${userId} and id > ${cursor}
          union all select namespace_id from ${members} where user_id = ${userId} and namespace_id > ${cursor}
          order by 1 limit ${limit + 1}))`,
      )} order by namespace.id`);
    return toPage(await Promise.all(rows.map((row) => this.#present(row))), limit, ({ id }) => id);
  }

  async setQuota(userId: string, bytes: number): Promise<void> {
    if ((await this.#users.byId([userId])).size === 0) throw new Problem(404, "There is no such user.");
    await this.#db
      .insert(quotas)
      .values({ userId: BigInt(userId), bytes })
      .onConflictDoUpdate({ target: quotas.userId, set: { bytes } });
  }

  async #present({ id, name, ownerId, role, chunking, usedBytes, quotaBytes }: Omit<Row, "key">) {
    const handle = (await this.#users.byId([ownerId])).get(ownerId)?.handle ?? "";
    // The total takes in namespaces that a member cannot see.
    const usage = role === "owner" ? { usedBytes } : {};
    return { id, name, owner: { id: ownerId, handle }, role, chunking, ...usage, quotaBytes };
  }
}
