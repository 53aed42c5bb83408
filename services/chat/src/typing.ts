// "Someone is typing", which is never stored. Each signal costs a write for every member online, so in a large
// group an instance passes on one a second, however many type.
import type { Db } from "@casebook/platform/db";
import { sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import type { Audience, Hub } from "./hub.ts";
import { type Asked, forMembers } from "./questions.ts";
import { conversations, members } from "./schema.ts";

export const TYPING_MS = 1000;

export function typing(db: Db, hub: Hub): (typist: Asked) => Promise<void> {
  const audienceOf = forMembers<Audience>(
    db,
    sql`
      select case when large then json_build_object('version', version)
        else (select json_build_object('userIds', json_agg(user_id::text)) from ${members} where conversation_id = id)
      end from ${conversations} where id = asked`,
  );
  const resting = new LRUCache<string, true>({ max: 10_000, ttl: TYPING_MS });

  return async ({ conversationId, userId }) => {
    const to = await audienceOf({ conversationId, userId });
    if (resting.has(conversationId)) return;
    if ("version" in to) resting.set(conversationId, true);
    hub.tell({ signal: { type: "typing", conversationId, userId }, to });
  };
}
