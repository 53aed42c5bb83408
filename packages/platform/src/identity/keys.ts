// An API key lets an application act for the user who made it, on the paths that its rules allow and no others.
// Only its hash is stored. It is 256 random bits, so a fast hash is enough: there is nothing to guess.
import { hash, randomBytes } from "node:crypto";
import { and, count, desc, eq, inArray } from "drizzle-orm";
import { type AccessRule, Problem } from "../api/index.ts";
import { type Db, lockAll, type Queries, transaction } from "../db/index.ts";
import { apiKeys } from "../db/schema.ts";
import { batched } from "../flow/index.ts";
import { Patterns } from "./patterns.ts";
import { revoke } from "./revocations.ts";

export const KEY_PREFIX = "cbk_";
/** How long an instance trusts a key that it has read. A revocation outlasts that. */
export const KEY_CACHE_MS = 3_600_000;
const KEYS_PER_USER = 100;

export type ApiKey = typeof apiKeys.$inferSelect;

const hashOf = (key: string) => hash("sha256", key, "base64url");

/** Returns the key itself too, which can never be had again. */
export function issueKey(db: Db, fields: Pick<ApiKey, "id" | "userId" | "name" | "rules">) {
  return transaction(db, async (tx) => {
    await lockAll(tx, [`api keys of ${fields.userId}`]);
    const [held] = await tx.select({ keys: count() }).from(apiKeys).where(eq(apiKeys.userId, fields.userId));
    if ((held?.keys ?? 0) >= KEYS_PER_USER)
      throw new Problem(409, `You have ${KEYS_PER_USER} API keys already: delete one first.`);
    const key = KEY_PREFIX + randomBytes(32).toString("base64url");
    const row = { ...fields, hash: hashOf(key), createdAt: new Date() };
    await tx.insert(apiKeys).values(row);
    return { key, row };
  });
}

/** Newest first. */
export const keysOf = (db: Queries, userId: bigint): Promise<ApiKey[]> =>
  db.select().from(apiKeys).where(eq(apiKeys.userId, userId)).orderBy(desc(apiKeys.id));

export function deleteKey(db: Db, userId: bigint, id: bigint): Promise<void> {
  return transaction(db, async (tx) => {
    const { rowCount } = await tx.delete(apiKeys).where(and(eq(apiKeys.id, id), eq(apiKeys.userId, userId)));
    if (!rowCount) throw new Problem(404, "You have no such API key.");
    await revoke(tx, String(id), new Date(Date.now() + 24 * KEY_CACHE_MS));
  });
}

/** Concurrent lookups share a query, so a flood of made-up keys holds one connection and no more. */
export const keyFinder = (db: Db) =>
  batched(async (keys: string[]) => {
    const hashes = keys.map(hashOf);
    const rows = await db.select().from(apiKeys).where(inArray(apiKeys.hash, hashes));
    const byHash = new Map(rows.map((row) => [row.hash, row]));
    return hashes.map((hash) => byHash.get(hash));
  });

/** A request needs a rule that allows it and none that denies it. The order of the rules does not matter. */
export function permits(rules: AccessRule[]): (method?: string, url?: string) => boolean {
  const patterns = new Patterns(rules);
  return (method, url) => {
    const matching = patterns.matching(method, url);
    return matching.length > 0 && matching.every((rule) => rule.effect === "allow");
  };
}
