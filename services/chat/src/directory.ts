// Which conversations a user is in, and who else is. Unread counts are counted when asked for, from the one
// read position that all of a user's devices share, so they cannot drift.
import { invalid, toPage } from "@casebook/platform/api";
import {
  type Db,
  type Idempotency,
  type IdLease,
  idempotently,
  type Queries,
  transaction,
} from "@casebook/platform/db";
import type { Users } from "@casebook/platform/identity";
import { type SQL, sql } from "drizzle-orm";
import type { Member, Summary } from "./api.ts";
import { isMember, isOnline, iso } from "./columns.ts";
import { NOT_A_MEMBER } from "./conversation.ts";
import { conversations, entries, heartbeats, members } from "./schema.ts";
import type { Writer } from "./writer.ts";

const MAX_UNREAD = 10_000;

export interface Paging {
  limit: number;
  cursor?: string;
}

export async function requireMember(db: Db, conversationId: string, userId: string): Promise<void> {
  const { rowCount } = await db.execute(sql`select where ${isMember(conversationId, userId)}`);
  if (!rowCount) throw NOT_A_MEMBER;
}

export class Directory {
  readonly #db: Db;
  readonly #ids: IdLease;
  readonly #users: Users;
  readonly #writer: Writer;

  constructor(db: Db, ids: IdLease, users: Users, writer: Writer) {
    this.#db = db;
    this.#ids = ids;
    this.#users = users;
    this.#writer = writer;
  }

  async create(userId: string, wanted: { members: string[]; title?: string }, idempotency?: Idempotency) {
    await this.#requireUsers(wanted.members);
    const everyone = [...new Set([userId, ...wanted.members])];
    const isPair = everyone.length === 2 && !wanted.title;
    const pair = isPair ? sql`array(select unnest(${sql.param(everyone)}::bigint[]) order by 1)` : null;
    const id = String(await this.#ids.next());

    const insert = async (tx: Queries) => {
      const { rowCount } = await tx.execute(sql`
        insert into ${conversations} (id, title, owner_id, pair)
        values (${id}, ${wanted.title ?? null}, ${isPair ? null : userId}, ${pair}) on conflict do nothing`);
      if (rowCount) await this.#writer.found(tx, id, userId, everyone);
      const found = await summaries(tx, userId, rowCount ? sql`id = ${id}` : sql`pair = ${pair}`, 1);
      return found.map((conversation) => ({ conversation, isNew: Boolean(rowCount) }));
    };
    const [outcome] = await (idempotency
      ? idempotently(this.#db, [{ idempotency }], insert)
      : transaction(this.#db, insert));
    if (!outcome || outcome instanceof Error) throw outcome;
    return outcome;
  }

  async add(userId: string, conversationId: string, members: string[]): Promise<void> {
    await this.#requireUsers(members);
    await this.#writer.write({ type: "join", conversationId, userId, members });
  }

  async get(userId: string, id: string): Promise<Summary> {
    const [found] = await summaries(this.#db, userId, sql`id = ${id}`, 1);
    if (!found) throw NOT_A_MEMBER;
    return found;
  }

  async list(userId: string, { limit, cursor }: Paging) {
    const [ms, id] = cursor?.split("_") ?? [];
    const older = cursor ? sql`(active_at, id) < (${new Date(Number(ms))}, ${id}::numeric)` : sql`true`;
    const rows = await summaries(this.#db, userId, older, limit + 1);
    return toPage(rows, limit, (last) => `${Date.parse(last.activeAt)}_${last.id}`);
  }

  async members(userId: string, conversationId: string, { limit, cursor = "-1" }: Paging) {
    await requireMember(this.#db, conversationId, userId);
    const { rows } = await this.#db.execute<Omit<Member, "handle">>(sql`
      select user_id as id, delivered, read, ${isOnline(sql`member.user_id`)} as online,
        (select ${iso(sql`max(seen_at)`)} from ${heartbeats} where user_id = member.user_id) as "lastSeenAt"
      from ${members} as member where conversation_id = ${conversationId} and user_id > ${cursor}
      order by user_id limit ${limit + 1}`);
    const users = await this.#users.byId(rows.map((row) => row.id));
    const items = rows.map((row) => ({ ...row, handle: users.get(row.id)?.handle ?? "" }));
    return toPage(items, limit, (last) => last.id);
  }

  async #requireUsers(ids: string[]): Promise<void> {
    const users = await this.#users.byId(ids);
    const unknown = ids.find((id) => !users.has(id));
    if (unknown) throw invalid("members", `names ${unknown}, which is no user's ID`);
  }
}

async function summaries(db: Queries, userId: string, which: SQL, limit: number): Promise<Summary[]> {
  const { rows } = await db.execute<Summary>(sql`
    select id, title, owner_id as "ownerId", (array_remove(pair, user_id))[1] as "otherId", size, seq, read,
      (select count(*)::int from (
        select from ${entries}
        where conversation_id = id and seq > read and type = 'message' and text is not null and user_id <> ${userId}
        limit ${MAX_UNREAD}) as unread) as unread,
      ${iso(sql`active_at`)} as "activeAt"
    from (
      select * from ${members} join ${conversations} on id = conversation_id
      where user_id = ${userId} and ${which} order by active_at desc, id desc limit ${limit}) as mine
    order by active_at desc, id desc`);
  return rows;
}
