// A made-up network for labs and benchmarks, written straight to the tables as the service would have left them.
import { randomBytes } from "node:crypto";
import { DEFAULT_LAYOUT } from "@casebook/ids";
import { enrol, signToken } from "@casebook/platform/identity";
import { type Setup, scratchDatabase } from "@casebook/platform/lab";
import { sql } from "drizzle-orm";
import { feed } from "../src/index.ts";

export { powerLaw } from "../load/network.ts";
export { plainHome } from "../src/plain.ts";

/** As long as the IDs that accounts gives out. */
const FIRST_ID = 10n ** 17n;
export const idOf = (user: number) => String(FIRST_ID + BigInt(user));

interface Network {
  users: number;
  /** Users are numbered from 0. */
  followedBy(user: number): Iterable<number>;
}

export async function populate(setup: Setup, { users, followedBy }: Network) {
  const { db } = await scratchDatabase(setup, feed);
  const everyone = Array.from({ length: users }, (_, user) => user);
  await enrol(
    db,
    everyone.map((user) => ({ id: idOf(user), handle: `user${user}` })),
  );
  const followed = everyone.map((user) => [...new Set(followedBy(user))].filter((other) => other !== user));
  await db.execute(sql`
    insert into feed.follows
    select ${FIRST_ID}::bigint + number - 1, ${FIRST_ID}::bigint + json_array_elements_text(others)::int
    from json_array_elements(${JSON.stringify(followed)}) with ordinality as followed (others, number)`);
  await db.execute(sql`
    insert into feed.people (id, followers)
    select id, (select count(*) from feed.follows where other_id = id) from platform.users order by id`);
  await db.execute(sql`vacuum analyze`);

  const secret = randomBytes(32).toString("hex");
  const expiresAtMs = Date.now() + 86_400_000;

  return {
    db,
    followed,
    tokenOf: (user: number) =>
      signToken(secret, { userId: idOf(user), deviceId: idOf(user), operator: false, expiresAtMs }),

    /** What an instance needs. A quick run spares itself the start of Kafka. */
    settings: async () => ({
      DATABASE_URL: await setup.scratch.url("postgres"),
      REDIS_URL: await setup.scratch.url("redis"),
      ...(setup.quick
        ? { CASEBOOK_STREAMS_URL: await setup.scratch.url("streams") }
        : { KAFKA_BROKERS: await setup.scratch.url("kafka") }),
      CASEBOOK_SECRET: secret,
      CASEBOOK_DRAIN_MS: "0",
      LOG_LEVEL: "error",
    }),

    /** One post by each of these authors, 10 ms apart and up to now, each of 128 characters. */
    async addPosts(authors: number[], threshold = 10_000) {
      const firstMs = Date.now() - DEFAULT_LAYOUT.epochMs - 10 * authors.length;
      await db.execute(sql`
        insert into feed.posts (id, author_id, pushed, text, mentions)
        select (${firstMs}::bigint + 10 * number) << 22, people.id, followers <= ${threshold},
               repeat(md5(number::text), 4), '[]'
        from unnest(${sql.param(authors)}::int[]) with ordinality as post (author, number)
        join feed.people on people.id = ${FIRST_ID}::bigint + author order by number`);
      await db.execute(sql`
        with famous as (
          insert into feed.celebrities select author_id, min(id) from feed.posts where not pushed group by 1)
        update feed.clock set (last_id, last_pulled_id) = (select max(id), max(id) from feed.posts)`);
      await db.execute(sql`vacuum analyze feed.posts, feed.celebrities`);
    },
  };
}

export type Population = Awaited<ReturnType<typeof populate>>;
