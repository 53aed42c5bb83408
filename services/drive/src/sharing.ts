// Who else may read or write a namespace. The event that tells of a share commits with it.
import { invalid, toPage } from "@casebook/platform/api";
import { type Db, transaction } from "@casebook/platform/db";
import type { Outbox } from "@casebook/platform/events";
import type { Users } from "@casebook/platform/identity";
import { sql } from "drizzle-orm";
import { type Share, sharesTopic } from "./api.ts";
import { lockOwners, type Opened } from "./namespaces.ts";
import { members } from "./schema.ts";

export class Sharing {
  readonly #db: Db;
  readonly #users: Users;
  readonly #outbox: Outbox;

  constructor(db: Db, users: Users, outbox: Outbox) {
    this.#db = db;
    this.#users = users;
    this.#outbox = outbox;
  }

  async share({ id, name, ownerId }: Opened, handle: string, role: Share["role"]) {
    const user = (await this.#users.byHandle([handle])).get(handle);
    if (!user) throw invalid("handle", "belongs to no user", 404);
    if (user.id === ownerId) throw invalid("handle", "is the owner's");
    const ownerHandle = (await this.#users.byId([ownerId])).get(ownerId)?.handle ?? "";

    await transaction(this.#db, async (tx) => {
      await lockOwners(tx, [ownerId]);
      const { rowCount: changed } = await tx.execute(sql`
        insert into ${members} as member (namespace_id, user_id, role) values (${id}, ${user.id}, ${role})
        on conflict (namespace_id, user_id) do update set role = excluded.role where member.role <> excluded.role`);
      const data = { namespaceId: id, name, ownerId, ownerHandle, userId: user.id, role };
      if (changed) await this.#outbox.add(tx, sharesTopic, [{ key: user.id, data }]);
    });
    return { userId: user.id, handle: user.handle, role };
  }

  /** Once this has returned, no commit of theirs can succeed. */
  unshare({ id, ownerId }: Opened, userId: string): Promise<void> {
    return transaction(this.#db, async (tx) => {
      await lockOwners(tx, [ownerId]);
      await tx.execute(sql`delete from ${members} where namespace_id = ${id} and user_id = ${userId}`);
    });
  }

  async list({ id }: Opened, { limit, cursor = "-1" }: { limit: number; cursor?: string }) {
    const { rows } = await this.#db.execute<Pick<Share, "userId" | "role">>(sql`
      select user_id as "userId", role from ${members}
      where namespace_id = ${id} and user_id > ${cursor} order by user_id limit ${limit + 1}`);
    const users = await this.#users.byId(rows.map((row) => row.userId));
    const items = rows.map((row) => ({ ...row, handle: users.get(row.userId)?.handle ?? "" }));
    return toPage(items, limit, (member) => member.userId);
  }
}
