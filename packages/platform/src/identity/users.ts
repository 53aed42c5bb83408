// Who the users are, for every service: an ID and a handle, which accounts writes as it creates each one.
// Neither ever changes, so a user that was found is cached for good. One that was not is asked for again.
import { type SQL, sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { type Db, isRefusal, type Queries } from "../db/index.ts";
import { users } from "../db/schema.ts";
import { batched } from "../flow/index.ts";

const CACHED_USERS = 100_000;

export type User = { id: string; handle: string };

/** Call it in the transaction that creates the users. */
export async function enrol(tx: Queries, added: User[]): Promise<void> {
  await tx.execute(sql`
    insert into ${users} (id, handle)
    select * from unnest(${sql.param(added.map((user) => user.id))}::bigint[],
                         ${sql.param(added.map((user) => user.handle))}::text[])`);
}

/** Each lookup takes at most one round trip, which concurrent ones share. A key of no user is left out. */
export class Users {
  readonly byId: (ids: readonly string[]) => Promise<Map<string, User>>;
  /** Handles match in any case. The map's keys are the handles as they were given. */
  readonly byHandle: (handles: readonly string[]) => Promise<Map<string, User>>;

  constructor(db: Db) {
    this.byId = cachedLookup(db, sql`id = key::bigint`);
    this.byHandle = cachedLookup(db, sql`lower(handle) = lower(key)`);
  }
}

function cachedLookup(db: Db, matches: SQL) {
  const cache = new LRUCache<string, User>({ maxSize: CACHED_USERS, sizeCalculation: () => 1 });
  const load = batched(
    async (asked: string[][]) => {
      const { rows } = await db.execute<User & { key: string }>(sql`
        select key, id::text, handle
        from unnest(${sql.param([...new Set(asked.flat())])}::text[]) as key join ${users} on ${matches}`);
      const found = new Map(rows.map(({ key, ...user }) => [key, user]));
      for (const [key, user] of found) cache.set(key, user);
      return asked.map(() => found);
    },
    { maxWeight: 10_000, weigh: (keys) => keys.length, concurrency: 2, blamesAnItem: isRefusal },
  );

  return async (keys: readonly string[]) => {
    const found = new Map<string, User>();
    const missing: string[] = [];
    for (const key of keys) {
      const user = cache.get(key);
      user ? found.set(key, user) : missing.push(key);
    }
    if (missing.length === 0) return found;
    const loaded = await load(missing);
    for (const key of missing) {
      const user = loaded.get(key);
      if (user) found.set(key, user);
    }
    return found;
  };
}
