// Posts with their like counts, read through the platform's cache. A post is shown thousands of times for each
// time that it changes, so it is cached as the bytes that are sent, and a page is only those joined together.
import { DEFAULT_LAYOUT, decompose } from "@casebook/ids";
import { Cache } from "@casebook/platform/cache";
import type { Db } from "@casebook/platform/db";
import type { Log } from "@casebook/platform/flow";
import type { User, Users } from "@casebook/platform/identity";
import type { Redis } from "@casebook/platform/redis";
import { sql } from "drizzle-orm";
import { z } from "zod";
import type { Post } from "./api.ts";
import { posts } from "./schema.ts";

const ENTRY_OVERHEAD_BYTES = 500;

const stored = z.object({ authorId: z.string(), json: z.string() });

export class Body {
  readonly authorId: bigint;
  /** The post, as someone who has not liked it sees it. Nothing once it is deleted. */
  readonly json: Uint8Array;

  constructor({ authorId, json }: z.output<typeof stored>) {
    this.authorId = BigInt(authorId);
    this.json = new TextEncoder().encode(json);
  }

  toJSON(): z.output<typeof stored> {
    return { authorId: String(this.authorId), json: new TextDecoder().decode(this.json) };
  }
}

export type Bodies = Cache<Body>;

type Stored = { id: string; author: User; text: string; mentions: User[]; pushed: boolean; likes: number };

export function toPost({ id, author, text, mentions, pushed, likes }: Stored): Post {
  const createdAt = new Date(decompose(DEFAULT_LAYOUT, BigInt(id)).timeMs).toISOString();
  return {
    id,
    author,
    text,
    mentions,
    createdAt,
    delivery: pushed ? "pushed" : "pulled",
    likes,
    liked: false,
  };
}

export function cachedBodies(db: Db, redis: Redis, log: Log, users: Users, maxBytes: number): Bodies {
  const { likes, pushed, text, mentions } = posts;
  const byIds = db
    .select({
      id: sql<string>`${posts.id}`,
      authorId: sql<string>`${posts.authorId}`,
      ...{ likes, pushed, text, mentions },
    })
    .from(posts)
    .where(sql`${posts.id} = any(${sql.placeholder("ids")})`)
    .prepare("bodies");

  return new Cache(db, redis, log, {
    name: "bodies",
    key: posts.id,
    maxEntries: Math.ceil(maxBytes / ENTRY_OVERHEAD_BYTES),
    maxBytes,
    // The largest page is one query.
    keysPerLoad: 1200,
    // Nearly every key comes from a timeline, so a filter of all posts would turn away nothing.
    falsePositiveRate: 1,
    admitAll: true,
    revive: (json) => new Body(stored.parse(json)),
    bytesOf: (body) => ENTRY_OVERHEAD_BYTES + body.json.length,
    async load(ids) {
      const rows = await byIds.execute({ ids });
      const authors = await users.byId(rows.map((row) => row.authorId));
      return new Map(
        rows.map(({ authorId, text, mentions, ...row }) => {
          const author = authors.get(authorId);
          const post = author && text !== null && toPost({ ...row, author, text, mentions: mentions ?? [] });
          return [row.id, new Body({ authorId, json: post ? JSON.stringify(post) : "" })];
        }),
      );
    },
  });
}
