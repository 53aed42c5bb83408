// Follows, mutes and blocks. A change first locks both of its users, so no follow can slip past a block or
// the limit. It touches no timeline: it raises the user's version, and the next read builds a new one.
import { invalid, Problem, toPage } from "@casebook/platform/api";
import { type Db, isRefusal, type Queries, transaction } from "@casebook/platform/db";
import { batched } from "@casebook/platform/flow";
import { type SQL, sql } from "drizzle-orm";
import { touch } from "./people.ts";
import { blocks, follows, mutes, people } from "./schema.ts";

export const MAX_TIES = 5000;

export const TIES = ["follows", "mutes", "blocks"] as const;
type Tie = (typeof TIES)[number];
const TABLES = { follows, mutes, blocks };

export type Pair = [userId: string, otherId: string];

const REFUSALS = {
  self: invalid("userId", "must not be your own"),
  blocked: new Problem(403, "One of you has blocked the other."),
  full: new Problem(409, "This list is at its limit of 5,000 users."),
};

export const eitherBlocks = (one: SQL, other: SQL) => sql`(
  exists (select from ${blocks} where user_id = ${one} and other_id = ${other}) or
  exists (select from ${blocks} where user_id = ${other} and other_id = ${one}))`;

export function tiesOf(db: Db) {
  const inBatches = (write: (tx: Queries, pairs: Pair[]) => Promise<(Problem | null)[]>) =>
    batched(
      (pairs: Pair[]) =>
        transaction(db, async (tx) => {
          await tx.execute(touch(pairs.flat()));
          return write(tx, pairs);
        }),
      { maxWeight: 1000, blamesAnItem: isRefusal },
    );

  /** The users at the `far` end of the ties whose `near` end is this user, by ID. */
  const lister =
    (tie: Tie, near: SQL, far: SQL) =>
    async (userId: string, { limit, cursor }: { limit: number; cursor?: string }) => {
      const { rows } = await db.execute<{ id: string }>(sql`
        select ${far} as id from ${TABLES[tie]}
        where ${near} = ${userId} and ${far} > ${cursor ?? -1} order by 1 limit ${limit + 1}`);
      return toPage(
        rows.map((row) => row.id),
        limit,
        String,
      );
    };

  const operations = (tie: Tie) => ({
    add: inBatches((tx, pairs) => add(tx, tie, pairs)),
    remove: inBatches((tx, pairs) => remove(tx, tie, pairs)),
    list: lister(tie, sql`user_id`, sql`other_id`),
  });

  return {
    follows: operations("follows"),
    mutes: operations("mutes"),
    blocks: operations("blocks"),
    followers: lister("follows", sql`other_id`, sql`user_id`),

    /** The other user's counts, and this one's ties to them. */
    async between(userId: string, otherId: string) {
      const has = (tie: Tie) =>
        sql<boolean>`exists (select from ${TABLES[tie]} where user_id = ${userId} and other_id = ${otherId})`;
      const [row] = await db
        .select({
          followers: sql<number>`coalesce((select followers from ${people} where id = ${otherId}), 0)`,
          following: sql<number>`(select count(*)::int from ${follows} where user_id = ${otherId})`,
          followed: has("follows"),
          muted: has("mutes"),
          blocked: has("blocks"),
        })
        .from(sql`(select) as one`);
      if (!row) throw new Error("The profile query returned no row");
      return row;
    },
  };
}

export type Graph = ReturnType<typeof tiesOf>;

const rowsOf = (pairs: Pair[]) => sql`
  select distinct * from unnest(
    ${sql.param(pairs.map(([userId]) => userId))}::bigint[],
    ${sql.param(pairs.map(([, otherId]) => otherId))}::bigint[]) as pair (user_id, other_id)`;

async function add(tx: Queries, tie: Tie, pairs: Pair[]): Promise<(Problem | null)[]> {
  const table = TABLES[tie];
  const isBlocked = tie === "follows" ? eitherBlocks(sql`pair.user_id`, sql`pair.other_id`) : sql`false`;
  const { rows } = await tx.execute<{ pair: string; refusal: keyof typeof REFUSALS }>(sql`
    with fresh as (
      select *, case when user_id = other_id then 'self' when ${isBlocked} then 'blocked' end as fault
      from (${rowsOf(pairs)}) as pair
      where not exists (select from ${table} where user_id = pair.user_id and other_id = pair.other_id)),
    room as materialized (
      select user_id, ${MAX_TIES} - (select count(*) from ${table} where user_id = asker.user_id) as places
      from fresh as asker group by user_id),
    judged as (
      select user_id, other_id, coalesce(fault, case
        when row_number() over (partition by user_id, fault) > places then 'full' end) as refusal
      from fresh join room using (user_id)),
    changed as (
      insert into ${table} select user_id, other_id from judged where refusal is null returning *),
    recounted as (${recount(tie, 1)})
    select user_id || ' ' || other_id as pair, refusal from judged where refusal is not null`);

  const refusals = new Map(rows.map(({ pair, refusal }) => [pair, REFUSALS[refusal]]));
  const outcomes = pairs.map((pair) => refusals.get(pair.join(" ")) ?? null);
  if (tie === "blocks") {
    const made = pairs.filter((_, i) => !outcomes[i]);
    await remove(tx, "follows", [...made, ...made.map(([userId, otherId]): Pair => [otherId, userId])]);
  }
  return outcomes;
}

async function remove(tx: Queries, tie: Tie, pairs: Pair[]): Promise<null[]> {
  await tx.execute(sql`
    with changed as (delete from ${TABLES[tie]} where (user_id, other_id) in (${rowsOf(pairs)}) returning *)
    ${recount(tie, -1)}`);
  return pairs.map(() => null);
}

/** For each row of `changed`, raises the version at one end and moves the count of followers at the other. */
const recount = (tie: Tie, sign: 1 | -1) => sql`
  update ${people} set version = version + versions, followers = followers + gained
  from (
    select id, max(version) as versions, sum(gain) as gained
    from changed, lateral (
      values (user_id, 1, 0), (other_id, 0, ${tie === "follows" ? sign : 0}::int)) as ends (id, version, gain)
    group by id) as change
  where people.id = change.id`;
